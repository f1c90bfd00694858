library: aiosmtpd
party: Client
sources: [aiosmtpd.smtp]
# A command that the server refuses gets a reply, so the harness refuses nothing.
rejects: []
options:
  server: [plain, hooked, limited, submission]
reading: [aiosmtpd/smtp.py]
