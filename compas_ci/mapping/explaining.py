"""Which of the traced inputs can speak for a point."""

from compas_ci.featuremap.attribution import Attribution
from compas_ci.featuremap.evidence import Evidence
from compas_ci.inputs.supply import Supply


class Explainer:
    def __init__(self, supply: Supply, evidence: Evidence) -> None:
        self._supply = supply
        self.evidence = evidence
        self.whole = supply.attribution(evidence)
        self._among: dict[int, Attribution] = {}

    def _attribution(self, inputs: int) -> Attribution:
        if inputs not in self._among:
            self._among[inputs] = self._supply.attribution(self.evidence.among(inputs))
        return self._among[inputs]

    def of(self, point: int) -> tuple[Attribution, int]:
        """What explains a point, and the inputs that reached it.

        Where valid inputs get by the harness alone, `rewrite` and `feed` are left out: a writer that adds an
        outline to every file would hide which files lead a reader to its code for outlines.
        """
        evidence = self.evidence
        hits = evidence.hits.get(point, 0)
        if point in evidence.beside and not hits & evidence.valid:
            return self._attribution(evidence.careful), evidence.beside[point]
        if point in evidence.doubtful and hits & evidence.careful:
            # That another input missed the point says nothing, since a cache may have answered.
            return self._attribution(evidence.careful | hits), hits
        return self.whole, hits
