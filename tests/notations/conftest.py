from pathlib import Path

import pytest

from compas_ci.errors import SpecError
from compas_ci.features.extract import extract
from compas_ci.generation.generator import Generator
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load


class Loaded:
    def __init__(self, reference):
        self.model = extract(load(reference))
        self.generator = Generator(self.model)
        self.values = set(self.model.values)
        self.warnings = "\n".join(self.model.warnings)

    def texts(self, *terms, count=60):
        return [self.generator.make(Recipe(0, Slice.of(terms), index)).data.decode() for index in range(count)]

    def of_each_value(self, count=6):
        return self.texts() + [text for value in self.model.values for text in self.texts(value, count=count)]


class Folder:
    def write(self, name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)

    def load(self, reference, text):
        self.write(reference.partition("#")[0], text)
        return Loaded(reference)

    def error(self, reference, text):
        with pytest.raises(SpecError) as caught:
            self.load(reference, text)
        return str(caught.value)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, to put grammars in."""
    monkeypatch.chdir(tmp_path)
    return Folder()
