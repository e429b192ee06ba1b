"""Gather every scheme's results into the comparison's tables, and its part of the report."""

from pathlib import Path

from pydantic import Json

from modelshield.comparison.examples import example
from modelshield.comparison.findings import OwnTest, Trial
from modelshield.comparison.section import Served, section
from modelshield.comparison.tables import suspects_table, texts_table
from modelshield.comparison.texts import corpora
from modelshield.config import LEGITIMATE, Config
from modelshield.cost import Cost
from modelshield.evaluation.findings import Quality, read_victim_quality
from modelshield.plan import Plan
from modelshield.records import jsonl
from modelshield.records.ledger import read_ledger
from modelshield.records.pairs import Pair
from modelshield.report.table import write_table
from modelshield.steps.cases import read_cases


def run(config: Json[Config], results: Path, suspects: Path, texts: Path, output: Path) -> None:
    plan, alpha = Plan(config), config.detection.alpha

    def own_test(kind: str, key: str) -> OwnTest:
        return jsonl.read_one(results / f"own-tests/{kind}/{key}.json", OwnTest)

    trials = []
    for case in read_cases(plan, results):
        is_tested = plan.schemes[case.suspect.scheme].has_detector
        trials.append(
            Trial(case, own_test("suspects", case.suspect.key) if is_tested else None, alpha)
        )
    on_texts = {corpus: own_test("texts", corpus.key) for corpus in corpora(plan)}
    write_table(suspects, suspects_table(trials))
    write_table(texts, texts_table(on_texts, alpha))
    served = {dataset: _served(plan, results, dataset) for dataset in plan.datasets}
    jsonl.write(output, [section(plan.schemes, trials, on_texts, served)])


def _served(plan: Plan, results: Path, dataset: str) -> Served:
    runs = [f"{dataset}/{repeat}" for repeat in range(1, plan.config.repeats + 1)]

    def qualities(source: str) -> list[Quality]:
        return [read_victim_quality(results, f"{run}/{source}") for run in runs]

    ledgers = {
        source: read_ledger(results / f"ledgers/{runs[0]}/{source}.jsonl")
        for source in (LEGITIMATE, *plan.schemes)
    }
    return Served(
        questions=len(jsonl.read(results / f"questions/{dataset}.jsonl", Pair)),
        unmarked=qualities(LEGITIMATE),
        qualities={title: qualities(title) for title in plan.schemes},
        costs={
            title: [jsonl.read_one(results / f"costs/{run}/{title}.json", Cost) for run in runs]
            for title in plan.schemes
        },
        example=example(plan.schemes, ledgers.pop(LEGITIMATE), ledgers),
    )
