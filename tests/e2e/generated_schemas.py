"""Random designs with planted copies, and look-alikes that are not copies."""

import random
import uuid
from dataclasses import dataclass, field

NOUNS = (
    "user team shop author clinic album vendor region course device fleet project ticket review lesson visit".split()
)
FIELDS = "name title email city colour motto handle phone tier rating code owner".split()
ALIASES = "caption tagline badge blurb marker remark byline heading banner legend".split()
SYLLABLES = "ka lo mi ra ven tu sho bel dan or quin ja pe zu".split()
DRIFT = 0.05


@dataclass
class Kind:
    name: str
    fields: list
    parents: list
    rows: list = field(default_factory=list)


class Schema:
    """`tables` holds plain items. `planted` maps (kind, path) to the value that a rule should give it."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.layout = rng.choice(["tables", "labels", "typed", "collections"])
        self.ids = rng.choice(["counter", "counter", "uuid", "prefixed"])
        self.planted = {}
        self.kinds = []
        for name in rng.sample(NOUNS, rng.randint(3, 6)):
            parents = rng.sample(self.kinds, min(len(self.kinds), rng.randint(1, 2)))
            self.kinds.append(kind := Kind(name, rng.sample(FIELDS, 4), parents))
            size = min(900, max((len(parent.rows) for parent in parents), default=rng.randint(8, 20)) * 3)
            kind.rows = [self.row(kind, number) for number in range(1, size + 1)]
            for parent in parents:
                self.link(kind, parent)
            self.embed(kind)
            self.index(kind)
        self.tables = {}
        for kind in self.kinds:
            table = f"{kind.name}s" if self.layout == "tables" else "app"
            self.tables.setdefault(table, []).extend(self.stored(kind, row) for row in kind.rows)

    def word(self):
        return "".join(self.random.choices(SYLLABLES, k=4)).title()

    def row(self, kind, number):
        rng = self.random
        own_id = {"counter": number, "uuid": str(uuid.UUID(int=rng.getrandbits(128))), "prefixed": f"x{number}"}
        made = (
            f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T00:{rng.randint(0, 59):02}:{rng.randint(0, 59):02}Z"
        )
        row = {"id": own_id[self.ids], "createdAt": made, "updatedAt": made if rng.random() < 0.8 else "2027-01-01"}
        row |= {"active": rng.random() < 0.95, "schema": 2, "status": rng.choice(["open", "open", "shut", "held"])}
        row |= {"amount": rng.randint(1, 500), "url": f"https://example.com/{row['id']}"}
        special = {
            "tier": lambda: rng.choice(["gold", "silver", "bronze", "tin"]),
            "rating": lambda: rng.randint(1, 50),
        }
        return row | {name: special.get(name, self.word)() for name in kind.fields}

    def drifted(self, value):
        if self.random.random() >= DRIFT:
            return value
        return value + self.random.randint(1, 3) if isinstance(value, int) else self.word()

    def plant(self, kind, path, rule, values):
        if (kind.name, path) in self.planted:
            return
        self.planted[kind.name, path] = rule
        for row, value in zip(kind.rows, values):
            *outer, leaf = path.split(".")
            if value is not None:
                (row.setdefault(outer[0], {}) if outer else row)[leaf] = self.drifted(value)

    def link(self, kind, parent):
        rng = self.random
        sources = rng.choices(parent.rows, k=len(kind.rows))
        role = rng.choice([parent.name, parent.name, f"via{self.word()}"])
        label = rng.choice(["", f"{parent.name.upper()}#"])
        in_key = self.layout == "collections" and parent is kind.parents[0]
        for row, source in zip(kind.rows, sources):
            if in_key:
                row["partition"] = f"{parent.name.upper()}#{source['id']}"
            else:
                row[f"{role}Id"] = f"{label}{source['id']}" if label else source["id"]
        for name in rng.sample(parent.fields, rng.randint(1, 2)):
            path = rng.choice([role + name.title(), f"{role}Info.{name}", rng.choice(ALIASES)])
            lower = name != "rating" and name != "tier" and rng.random() < 0.25
            values = [source[name].lower() if lower else source[name] for source in sources]
            self.plant(kind, path, f"lower({name})" if lower else name, values)

        children = {id(row): [] for row in parent.rows}
        for row, source in zip(kind.rows, sources):
            children[id(source)].append(row)
        shown = kind.fields[0]
        aggregates = [
            (f"{kind.name}Count", "count()", len),
            (f"{kind.name}Value", "sum(amount)", lambda rows: sum(row["amount"] for row in rows)),
            (
                f"last{kind.name.title()}",
                f"latest({shown}, createdAt)",
                lambda rows: max(rows, key=lambda row: row["createdAt"])[shown] if rows else None,
            ),
        ]
        for path, rule, compute in rng.sample(aggregates, rng.randint(0, 2)):
            self.plant(parent, path, rule, [compute(children[id(row)]) for row in parent.rows])

    def embed(self, kind):
        if len(self.kinds) < 2 or self.random.random() > 0.3:
            return
        other = self.random.choice(self.kinds[:-1])
        name = self.random.choice(other.fields)
        self.planted[kind.name, "entries[*].shown"] = name
        for row in kind.rows:
            picks = self.random.sample(other.rows, self.random.randint(0, 3))
            row["entries"] = [{"ref": pick["id"], "shown": self.drifted(pick[name]), "n": 1} for pick in picks]

    def index(self, kind):
        if self.random.random() < 0.5:
            values = [f"{row['status'].upper()}#{row['createdAt']}" for row in kind.rows]
            self.plant(kind, "GSI1SK", "${upper(status)}#${createdAt}", values)

    def stored(self, kind, row):
        if self.layout == "tables":
            return row
        item = {name: value for name, value in row.items() if name not in ("id", "partition")}
        own = f"{kind.name.upper()}#{row['id']}"
        if self.layout == "typed":
            return {"pk": own.lower(), "sk": own.lower(), "_type": kind.name.title(), **item}
        return {"PK": row.get("partition", own), "SK": own if "partition" in row else "META", **item}
