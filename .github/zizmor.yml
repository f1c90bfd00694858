rules:
  unpinned-uses:
    config:
      policies:
        # Workflows follow the major tags of GitHub's own actions. action.yml pins commits, and a test holds it to that.
        actions/*: ref-pin
        github/*: ref-pin
        compas/action: ref-pin
        "*": hash-pin
