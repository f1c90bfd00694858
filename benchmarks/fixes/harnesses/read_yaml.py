import collections
import collections.abc

import yaml

# Before 2018 the loader used this name, which Python 3.10 dropped.
collections.Hashable = collections.abc.Hashable


def read(data):
    return list(yaml.safe_load_all(data))
