import cbor2


def read(data):
    return cbor2.loads(data)
