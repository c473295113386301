"""What can be claimed of each kind of network: the names, the targets and the built-in claims."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from gapsweep.audit.claims import Claim, user_claim
from gapsweep.audit.formulas.deep_symbols import DEEP_SYMBOLS
from gapsweep.audit.formulas.expressions import names_in, parse
from gapsweep.audit.formulas.scope import Symbol
from gapsweep.audit.formulas.symbols import SYMBOLS
from gapsweep.audit.inventory import CLAIMS
from gapsweep.audit.options import UserBound
from gapsweep.audit.rates import DEEP_QUANTITIES, QUANTITIES, Quantity
from gapsweep.audit.targets import DEEP_TARGETS, TARGETS, Target
from gapsweep.core.deep import OWN

ANY_CLASSES = ("eq12", "eq13", "eq15", "eq12_repaired", "T1_n", "T1_nm")
"""The claims that assume nothing of the networks."""


@dataclass(frozen=True)
class Rulebook:
    networks: str
    symbols: Mapping[str, Symbol]
    targets: Mapping[str, Target]
    claims: Mapping[str, Claim]
    quantities: Mapping[str, Quantity]
    """Those whose rates are fitted."""

    def claims_with(self, bounds: Mapping[str, UserBound]) -> dict[str, Claim]:
        """The built-in claims and the user's. Raises a ValueError for a bound that cannot be audited."""
        for name in bounds.keys() & CLAIMS.keys():
            raise ValueError(
                f"the name {name!r} belongs to a built-in claim: choose another, such as my_{name}"
            )
        own = {name: user_claim(name, bound) for name, bound in bounds.items()}
        for name, claim in own.items():
            for used, known in (
                ([claim.target], self.targets),
                (names_in(parse(claim.formula)), self.symbols),
            ):
                if absent := [word for word in used if word not in known]:
                    raise ValueError(
                        f"the bound {name!r} uses {absent[0]}, which {self.networks} do not have: use one of "
                        f"{', '.join(known)}"
                    )
        return {**self.claims, **own}


TWO_LAYER = Rulebook("two-layer networks", SYMBOLS, TARGETS, CLAIMS, QUANTITIES)
DEEP = Rulebook(
    "deep networks", DEEP_SYMBOLS, DEEP_TARGETS, {name: CLAIMS[name] for name in ANY_CLASSES}, DEEP_QUANTITIES
)
OWN_NETWORKS = replace(
    DEEP,
    networks="your own networks",
    symbols={name: symbol for name, symbol in DEEP_SYMBOLS.items() if name not in ("width", "depth")},
)


def rulebook_for(family: str) -> Rulebook:
    return {"two_layer": TWO_LAYER, OWN: OWN_NETWORKS}.get(family, DEEP)
