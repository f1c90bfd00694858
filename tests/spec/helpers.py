"""Specs from text, for us and for Fandango."""

import logging
import tempfile
from functools import cache
from pathlib import Path

from fandango import Fandango

from compas_ci.features.extract import extract
from compas_ci.generation.generator import Generator
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load


@cache
def grammar_of(text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "test.fan")).write_text(text, encoding="utf-8")
        return load(path.name, path.parent)


def model_of(text, rules=None, options=None):
    return extract(grammar_of(text), rules, options)


def generator_of(text):
    return Generator(model_of(text))


def inputs(generator, *terms, count=30):
    return [generator.make(Recipe(0, Slice.of(terms), index)) for index in range(count)]


def texts(spec, *terms, count=30):
    return [made.data.decode("latin-1") for made in inputs(generator_of(spec), *terms, count=count)]


def stock(text, standard=False):
    """Fandango's own reading of a spec. Its standard library takes half a second, so it is left out."""
    return Fandango(text, use_cache=False, use_stdlib=standard, logging_level=logging.CRITICAL)


def stock_fuzz(text, count=8):
    trees = stock(text).fuzz(desired_solutions=count, max_generations=8, population_size=30, random_seed=1)
    assert trees
    return [tree.to_bytes().decode("latin-1") for tree in trees]


def stock_accepts(fandango, text):
    return next(iter(fandango.parse(text)), None) is not None
