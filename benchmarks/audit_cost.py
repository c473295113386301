"""What the audit adds to a finished study, as a share of the CPU time spent on training.

Run it in the folder where the study ran: python benchmarks/audit_cost.py config/config.yaml
"""

import sys
import time
from pathlib import Path

from gapsweep.audit.options import Constants
from gapsweep.audit.run import audit
from gapsweep.study.aggregate import aggregate
from gapsweep.study.study import load_study
from gapsweep.study.tables import Table
from gapsweep.study.work import KINDS


def main(config: Path) -> None:
    study, law = load_study([config])
    seconds = {name: Table(study, name).cpu_seconds for name in KINDS}
    measuring = sum(seconds[name] for name, kind in KINDS.items() if kind.rule == "measure")
    training = sum(seconds.values()) - measuring
    if not training:
        sys.exit(f"nothing is stored for {config} yet: run the study first")
    measured = aggregate(study, law)
    start = time.process_time()
    audit(measured, study.config.delta, Constants(), study.config.user_bounds)
    judging = time.process_time() - start
    print(f"complexities and deviations / training: {measuring / training:.3f}")
    print(f"verdicts and rates / training:          {judging / training:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "config/config.yaml"))
