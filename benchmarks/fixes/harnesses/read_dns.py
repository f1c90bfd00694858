import dns.zone


def read(data):
    zone = dns.zone.from_text(data.decode(), origin="example.", check_origin=False, allow_include=False)
    return [
        (name.to_text(), ttl, int(record.rdclass), int(record.rdtype), record.to_text())
        for name, ttl, record in zone.iterate_rdatas()
    ]
