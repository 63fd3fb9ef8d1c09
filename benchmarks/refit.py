"""How many customers keep their segment when an order log is refitted a quarter later.

    python benchmarks/refit.py LOG DAY LATER_DAY [LATER_DAY ...]

Each later day is refitted from the one before it. "Agree" is the share of customers who get the
segment that the earlier model gives them on the same data.
"""

import argparse
import warnings

import harness  # isort: split

import keenmeans
from keenmeans.errors import DriftWarning


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("log")
    parser.add_argument("days", nargs="+")
    options = parser.parse_args()
    warnings.simplefilter("ignore", DriftWarning)
    harness.print_row("k", "As of", "Names kept", "Agree, refitted", "Agree, fitted afresh")
    for k in (None, 3, 4, 5, 6):
        model = keenmeans.segment(options.log, k, as_of=options.days[0]).model
        size = len(model.names)
        for day in options.days[1:]:
            before = model.assign(options.log, as_of=day)["segment"]
            refitted = keenmeans.segment(options.log, previous=model, as_of=day)
            fresh = keenmeans.segment(options.log, size, as_of=day)
            kept = sum(map(str.__eq__, model.names, refitted.model.names))
            agree = ((each.assignments["segment"] == before).mean() for each in (refitted, fresh))
            shares = (f"{share:.1%}" for share in agree)
            harness.print_row(k or f"{size} (chosen)", day, f"{kept} of {size}", *shares)
            model = refitted.model


if __name__ == "__main__":
    main()
