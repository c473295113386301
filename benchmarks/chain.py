"""The longest chain of jobs in the default study, which is its time on a machine with cores to spare."""

import contextlib
import tempfile
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import CORES, ROOT, Options, python
from benchmarks.page import Sections, duration, paragraphs, ratios, table
from gapsweep.study.jobs.runs import Run
from gapsweep.study.sites.site import Site
from gapsweep.study.store.population import save_law
from gapsweep.study.store.survey import survey
from gapsweep.study.study import load_study

WORKERS = 16


def measure(options: Options) -> Sections:
    config, smaller = ROOT / "config/config.yaml", {"replicates": 1, "grid": {"activation": "step"}}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        seconds = {"Snakemake's start": python("-m", "gapsweep", "run", config, "--dry-run").wall_seconds}
        study, law = load_study([config], smaller if options.quick else {})
        save_law(study.store, law)
        run = Run.new(study)
        run.freeze(study, survey(study).missing, Site(WORKERS))

        def step(name: str, *cores: int) -> float:
            return python("-m", "gapsweep.study.jobs.step", run.folder, name, *cores).wall_seconds

        seconds["Plan"], ends = step("plan"), {}
        with ThreadPoolExecutor(len(CORES)) as pool:
            for first in (True, False):
                jobs = [job for job in run.jobs.values() if (job.rule == "population") == first]
                for job, own in zip(jobs, pool.map(step, [job.name for job in jobs]), strict=True):
                    ends[job.name] = (max((sum(ends[name]) for name in job.needs), default=0), own)
        seconds["Population"], seconds["Fits or measurements"] = max(ends.values(), key=sum)
        seconds |= {"Aggregation": step("aggregate"), "Report": step("report", len(CORES))}
    chain, others = sum(seconds.values()), sum(own for _, own in ends.values())
    rows = [(name, duration(own)) for name, own in (seconds | {"The chain": chain}).items()]
    return {
        "chain": paragraphs(
            table(("Link", "Time"), rows),
            ratios((f"The chain, to all {len(ends)} jobs in a row", chain / others)),
        )
    }
