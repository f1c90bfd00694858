import pytest

from compas_ci.features.extract import extract
from compas_ci.generation.generator import Generator
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load

SPEC = r"""
import zlib

<start> ::= <mode> <wrapping>
<mode> ::= <plain> | <loud>
<plain> ::= b"plain:"
<loud> ::= b"loud:"
<wrapping> ::= <bare> | <titled>
<bare> ::= <record>{1,3}
<titled> ::= b"title " <value> b" of " <record>
<record> ::= rb"[\x00-\xff]*" := sealed(<pair>)
<pair> ::= rb"[a-z]{2,4}" b"=" <value> <comment>?
<comment> ::= b" #" rb"[a-z]{0,3}"
<value> ::= <number> | <text> | <list> | <colour>
<number> ::= rb"[0-9]{1,3}"
<text> ::= b"'" rb"[a-z]{0,5}" b"'"
<list> ::= b"[" (<value> b";"){0,3} b"]"
<colour> ::= b"$" rb"[0-9a-f]{2}"

def sealed(pair):
    return b"(%s|%08x)" % (bytes(pair), zlib.crc32(bytes(pair)))
"""


@pytest.fixture(scope="session")
def generator(tmp_path_factory):
    """Of records with a checksum each."""
    path = tmp_path_factory.mktemp("records") / "records.fan"
    path.write_text(SPEC)
    return Generator(extract(load(str(path))))


@pytest.fixture(scope="session")
def draw(generator):
    def inputs(count, *values, steps=()):
        return [generator.make(Recipe(1, Slice(values), index, steps)) for index in range(count)]

    return inputs
