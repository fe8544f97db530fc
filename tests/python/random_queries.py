"""Random well-typed queries over the events of random_events.py.

A form is the text of an expression with holes: <int> is any int, <[T]> a list of T, <(int,T)> a tuple. T is the type
that is wanted, I that of its items, and U and V are others, chosen once for the form. <int:i> is a new name, which a
hole such as <bool|i> may read. <int=i> is an expression. @i repeats either.
"""

import math
import random
import re

from plain_numbers import THRESHOLDS

SCALARS = ["int", "float", "bool", "str"]
RECORDS = ["jet", "muon", "particle"]  # a particle is either, and has the fields that both have
ITEMS = [*SCALARS, *RECORDS, "int", "float", "jet"]
VALUES = [*ITEMS, "[int]", "[float]", "[jet]", "[particle]", "[muon]", "[[int]]", "(int,float)", "(jet,muon)"]

COLUMNS = {
    "int": ["event", "run", "n", "n", "big", "nJet", "nMuon", "len(Jet)", 'row.get("patchy", -1)'],
    "float": ["x", "x", "rising", "MET.pt", "MET_phi", "w"],
    "float32": ["level"],
    "bool": ["flag"],
    "str": ["word"],
    "[int]": ["Jet_id", "Muon.jet", "Muon_id"],
    "[float]": ["scales", "Jet.pt", "Jet_iso", "Muon_iso"],
    "[bool]": ["Jet.good", "Muon_good"],
    "[str]": ["Jet.label"],
    "[[int]]": ["table", "Jet_hits"],
    "[jet]": ["Jet"],
    "[muon]": ["Muon"],
    "[particle]": ["Jet", "Muon", "(Jet + Muon)"],
}
LITERALS = {
    "int": ["0", "1", "2", "3", "(-1)", "(-3)", "7", "64", "9007199254740993", "9223372036854775807"],
    "float": ["0.0", "(-0.0)", "1.0", "0.5", "(-1.5)", "2.0", "0.1", "25.0", "40.0", "inf", "nan", "pi", "2.0 ** 53"],
    "bool": ["True", "False"],
    "str": ['""', '"a"', '"ab"', '"mu"', '"é"', '"zz"'],
}
FIELDS = {"float": ["pt", "eta", "iso", "iso"], "int": ["id"], "bool": ["good"]}
OWN_FIELDS = {"jet": {"str": ["label"], "[int]": ["hits"]}, "muon": {"int": ["jet"]}, "particle": {}}

WORDS = {
    "order": ["<", "<=", ">", ">=", "==", "!="],
    "extreme": ["min", "max"],
    "search": ["any", "all"],
    "in": ["in", "not in"],
    "is": ["is", "is not", "==", "!="],
    "logic": ["and", "or"],
    "ring": ["+", "-", "*"],
    "bits": ["&", "|", "^"],
    "division": ["//", "%"],
    "shift": ["<<", ">>"],
    "rounding": ["floor", "ceil", "round"],
    "bounded": ["sin", "cos", "tanh", "atan", "log", "log10", "asinh", "asin", "acos"],
    "growing": ["exp", "sinh", "cosh", "tan"],
    "part": ["pt", "eta", "phi", "mass", "mass", "px", "energy"],
    "small": ["0", "1", "2", "3"],
    "end": ["0", "0", "1", "2", "-1", "-2"],
    "threshold": [*(f"({limit})" for limit in THRESHOLDS), "(-0.1)", "45.1", "(0.05 + 0.05)", "(546.3 / 2.0)"],
    "edges": ["[0, 1, 2.5, 30]", "(-1, 0, 0, 3)", "[20.0]"],
    "bins": ["(4, 0, 4)", "(10, -5, 45)", "(3, -0.3, 0.6)", "[-1, 0, 0.5, 30]", "[-inf, 0, inf]", "(1, 0, 1000)"],
    "weight": ["w", "w", "0.5", "nJet", "flag", "w * (run + 1)"],
}
# A hole for one of several types.
UNIONS = {
    "number": ["int", "float", "float", "bool"],
    "key": ["int", "float", "float", "bool", "str", "(int,int)", "(bool,str)"],
    "truth": ["bool"] * 8 + ["int", "float", "str", "[jet]", "[float]"],
    "scalar": SCALARS,
    "numbers": ["float", "float", "int", "bool", "[float]", "[int]"],
    "column": [*SCALARS, "float", "[float]", "[int]", "[str]", "[bool]", "[[int]]"],
}

FORMS = {
    "int": [
        "<int> <ring> <int>",
        "<int> <bits> <int>",
        "<bool> <ring> <int>",
        "<int> <division> (<int> or 3)",
        "(<int> <division> @d if <int=d> else 0)",
        "<int> <shift> (<int> & 127)",
        "<int> ** <small>",
        "-<int>",
        "~<int>",
        "abs(<int>)",
        "<extreme>(<int>, <int>)",
        "<extreme>(<[int]>, default=<int>)",
        "(int(@f) if abs(<float=f>) < 1e18 else 0)",
        "len(<[U]>)",
        "len(<[U]>)",
        "len(<str>)",
        "sum(<[int]>)",
        "sum(<[bool]>)",
        "sum(<bool|u> for <U:u> in <[U]>)",
        "prod(<[int]>)",
        "bisect(<edges>, <number>)",
        "bisect(sorted(<[int]>), <number>)",
        "{0: 5, 1: 7, 3: -2}.get(<int>, <int>)",
    ],
    "float": [
        "<float> <ring> <float>",
        "<float> <ring> <number>",
        "<number> / <number>",
        "<float> <division> <number>",
        "<float> ** 2",
        "-<float>",
        "abs(<float>)",
        "sqrt(<number>)",
        "<rounding>(<float>)",
        "round(<float>, 1)",
        "radians(<number>)",
        "<extreme>(<float>, <float>, <float>)",
        "<extreme>(<[float]>, default=<float>)",
        # In Python these can be ints, which would show in the sign of a zero.
        "float(sum(<[float]>))",
        "float(prod(<[float]>))",
        "float(<int> if <truth> else <float>)",
        "sum(<[float]>, <float>)",
        # Rounding at odd places hides the last bits of what is not exact.
        "floor(<inexact> * 3.7 + 0.3137)",
        "floor(<inexact> * 3.7 + 0.3137)",
    ],
    "float32": [
        "-<float32>",
        "abs(<float32>)",
        "<extreme>(<float32>, <float32>)",
        "<extreme>(<float32>, <threshold>)",
        "<extreme>(levels, default=<float32>)",
        "<extreme>(levels + [<float32>], key=abs)",
        "levels[-1] if levels else <float32>",
        "<float32> if <truth> else <threshold>",
        "(<float32>, <float32>, <float32>)[<int> % 3]",
    ],
    "boundary": [
        *["<float32> <order> <threshold>"] * 3,
        "<threshold> <order> <float32> <order> <threshold>",
        "<float32> <in> (<threshold>, <threshold>)",
        "<threshold> <in> levels",
        "<search>(item <order> <threshold> for item in levels)",
        "<float32> <order> (<threshold> if <truth> else <threshold>)",
        "level * 1 <order> <threshold>",
    ],
    "inexact": [
        "<bounded>(<number>)",
        "<growing>(tanh(<float>))",
        "atan2(<number>, <number>)",
        "hypot(<particle>.pt, <particle>.eta)",
        "<particle>.pt ** 0.3",
        "delta_r(<particle>, <particle>)",
        "delta_phi(<particle>, MET)",
        "p4(<particle>, <particle>).<part>",
        "p4(<[particle]>).<part>",
        "(p4(<[particle]>) + p4(pt=MET.pt, eta=0, phi=MET.phi, mass=0)).<part>",
        "(p4(<[particle]>) - p4(<[particle]>)).px",
        "sum(p4(@a, @b, @c).mass for <particle:a>, <particle:b>, <particle:c> in combinations(<[particle]>, 3))",
        "min((delta_r(@a, @b) for <jet:a>, <muon:b> in product(<[jet]>, <[muon]>)), default=9.0)",
    ],
    "bool": [
        "<cut>",
        "<cut>",
        "<boundary>",
        "<boundary>",
        "<number> <order> <number>",
        "<float> <order> <float>",
        "<int> <order> <int>",
        "<number> <order> <number> <order> <number>",
        "<str> <order> <str>",
        "<(int,int)> <order> <(int,int)>",
        "<[int]> == <[int]>",
        "<bool> <logic> <bool>",
        "<bool> <logic> <bool> <logic> <bool>",
        "<bool> <bits> <bool>",
        "not <truth>",
        "bool(<truth> <logic> <truth>)",
        "isnan(<number>)",
        "isfinite(<number>)",
        "<search>(<[U]>)",
        "<search>(<truth|u> for <U:u> in <[U]>)",
        "<search>(<bool|uv> for <U:u> in <[U]> if <truth|u> for <V:v> in <[V]|u>)",
        "<U> <in> <[U]>",
        "<int> <in> (0, 2, 3, 5, 8, 13, 21, -1, 2)",
        '<str> <in> {"a": 1, "é": 2}',
        "<str> <in> <str>",
        "<particle> <is> <particle>",
    ],
    "str": ['f"n{<small>}"', '{"a": "b", "": "none"}.get(<str>, <str>)'],
    "record": [
        "replace(<T>, iso=<float>)",
        "replace(<T=r>, pt=@r.pt * 1.25, id=<int>)",
    ],
    "any": [
        "<T> if <truth> else <T>",
        "@l[0] if <[T]=l> else <T>",
        "@l[-2] if len(<[T]=l>) >= 2 else <T>",
        "@l[@i] if 0 <= <int=i> < len(<[T]=l>) else <T>",
        "<extreme>(<[T]>, key=lambda <T:t>: <key|t>, default=<T>)",
        "<extreme>(@l, key=lambda <T:t>: <key|t>) if <[T]=l> else <T>",
        "(<T>, <T>, <T>)[<int> % 3]",
        "<(T,U)>[0]",
        "{1: <T>, 2: <T>}.get(<int>, <T>)",
    ],
    "scalar": ["<T> <logic> <T>"],
    "list": [
        "[<I|u> for <U:u> in <[U]>]",
        "[<I|u> for <U:u> in <[U]> if <truth|u>]",
        "[@t for <I:t> in <T> if <truth|t>]",
        "[@t for <I:t> in <T> if <truth|t> if <truth|t>]",
        "[<I|uv> for <U:u> in <[U]> for <V:v> in <[V]|u> if <truth|uv>]",
        "[@t for <U:u> in <[U]> if <truth|u> for <I:t> in <T|u>]",
        "[<I|uv> for <U:u>, <V:v> in <[(U,V)]>]",
        "[<I|uv> for <U:u>, <U:v> in combinations(<[U]>, 2) if <truth|uv>]",
        "[<I|iu> for <int:i>, <U:u> in enumerate(<[U]>)]",
        "[<I|i> for <int:i> in range(<small>)]",
        "[<I>, <I>]",
        "[<I>]",
        "(<T> if <truth> else [])",
        "list(<T>) + <T>",
        "<T>[<end>:]",
        "<T>[:<end>]",
        "<T>[<int>:<int>]",
        "sorted(<T>, key=lambda <I:t>: <key|t>)",
        "sorted(<T>, key=lambda <I:t>: <key|t>, reverse=<bool>)",
    ],
    "[int]": ["range(<int> % 4)", "range(<int> % 7, <int> % 3, -2)", "sorted(<T>)", "<[particle]>.id"],
    "[float]": ["sorted(<T>, reverse=<bool>)", "<[particle]>.iso", "sorted(<T>, key=abs)"],
    "[str]": ["sorted(<T>)"],
    "[muon]": ['ancestors(<T>, <int>, "jet")'],
}
# What may raise. Only reckless queries use these.
RISKS = {
    "int": ["<int> <division> <int>", "int(<float>)", "<int> <shift> <int>", "patchy", "{0: 1, 1: 5, 2: 0}[<int>]"],
    "float": ["<extreme>(<[float]>)"],
    "any": ["<[T]>[<end>]", "<[T]>[n]", "<extreme>(<[T]>, key=lambda <T:t>: <key|t>)"],
}
RESULTS = [
    "count(NAME)",
    "count(NAME)",
    "count(NAME, weight=<number>)",
    "total(NAME, <numbers>)",
    "total(NAME, <numbers>, weight=<number>)",
    "mean(NAME, <numbers>, weight=<weight>)",
    "stats(NAME, <numbers>)",
    "stats(NAME, <numbers>, weight=<weight>)",
    "fit(NAME, <number>, <number>, weight=<weight>)",
    "quantiles(NAME, <numbers>, [0, 0.3, 0.5, 1])",
    "hist(NAME, <numbers>, <bins>)",
    "hist(NAME, <numbers>, <bins>, weight=<weight>)",
    "hist(NAME, <number>, <bins>, <number>, <bins>)",
    "top(NAME, 5, <number>, event=event, a=<column>)",
    *["select(NAME, event=event, a=<column>)"] * 5,
    "select(NAME, a=<column>, b=<column>)",
]
KEYS = ["<scalar>", "<scalar>", "(<scalar>, <scalar>)", '{"k": <scalar>}']

LOOPS = [
    "for <U:u> in <[U]>:",
    "for <U:u> in <[U]>:",
    "for <jet:u> in Jet:",
    "for <U:u>, <V:v> in <[(U,V)]>:",
    "for <particle:u>, <particle:v> in combinations(<[particle]>, 2):",
    "for <int:i>, <U:u> in enumerate(<[U]>, <int>):",
]
UNROLLED_LOOPS = [
    "for <U:u> in (<U>, <U>):",
    "for <int:i> in range(3):",
    'for <str:s>, <float:f> in {"a": 0.5}.items():',
]
# A record that every event has, for where a list is empty.
SPARE = "spare = replace(MET, eta=0.5, mass=2.0, iso=x, id=n, good=flag, label=word, hits=Muon_id, jet=n)"

HOLE = re.compile(r"<([\w\[\](),]+)(?:([:=|])(\w+))?>")


def parts_of(pair):
    """The two types of "(a,b)"."""
    depth = 0
    for i, letter in enumerate(pair):
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and depth == 1:
            return pair[1:i], pair[i + 1 : -1]
    raise ValueError(pair)


def pair_forms(wanted):
    """The ways to make a pair or a list of pairs; none for other types."""
    if wanted.startswith("("):
        return ["(<{}>, <{}>)".format(*parts_of(wanted))]
    if not wanted.startswith("[("):
        return []
    first, second = parts_of(wanted[1:-1])
    forms = [f"zip(<[{first}]>, <[{second}]>)", f"product(<[{first}]>, <[{second}]>)"]
    return forms + [f"combinations(<[{first}]>, 2)"] * (first == second)


def fits(kind, wanted):
    return wanted in (kind, re.sub("jet|muon", "particle", kind))


def indented(lines):
    return ["    " + line for line in lines]


class Generator:
    """Throughout, `scope` maps the names that can be read to their types."""

    def __init__(self, seed, events):
        self.rng, self.events = random.Random(seed), events
        self.reckless = self.chance(0.25)
        self.serial, self.functions, self.results = 0, [], []
        # Functions that fill results are called only by statements, since any() and all() refuse them.
        self.procedures, self.may_fill = [], True

    def chance(self, probability):
        return self.rng.random() < probability

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def expand(self, form, scope, depth, wanted=""):
        """The form's text, and the names that it binds."""
        types = {"T": wanted, "I": wanted[1:-1], "U": self.rng.choice(ITEMS), "V": self.rng.choice(ITEMS)}
        texts, bound = {}, {}

        def kind_of(hole):
            return re.sub("[TIUV]", lambda letter: types[letter[0]], hole[1])

        def fill(hole):
            if hole[2] == ":":
                return texts[hole[3]]
            seen = {texts[label]: bound[texts[label]] for label in hole[3]} if hole[2] == "|" else {}
            text = self.expression(kind_of(hole), {n: t for n, t in scope.items() if n not in seen} | seen, depth)
            if hole[2] == "=":
                texts[hole[3]] = text
            return text

        for hole in HOLE.finditer(form):
            if hole[2] == ":":
                # Only the first name may hide another, since Python makes them all local from the start.
                hides = wanted and scope and not bound and self.chance(0.1)
                texts[hole[3]] = self.rng.choice(list(scope)) if hides else self.fresh("v")
                bound[texts[hole[3]]] = kind_of(hole)
        text = HOLE.sub(fill, form)
        return re.sub(r"@(\w)", lambda label: texts[label[1]], text), bound

    def cut(self):
        """A test of a stored value against one that occurs, which is where pruning could be wrong."""
        if self.chance(0.2):
            return self.expand("level <order> <threshold>", {}, 0)[0]
        event, order = self.rng.choice(self.events), self.rng.choice(WORDS["order"])
        name = self.rng.choice(
            ["event", "run", "n", "big", "rising", "x", "MET_pt", "word", "nJet", "Jet_iso", "Jet_id"]
        )
        value = event[name]
        if isinstance(value, list):
            search = self.rng.choice(["any(@)", "all(@)", "sum(@) >= 2"])
            return search.replace("@", f"j.{name[4:]} {order} {(value or [0])[0]!r} for j in Jet")
        if name in ("x", "rising", "MET_pt") and self.chance(0.3):
            value = math.nextafter(value, self.rng.choice([-math.inf, math.inf]))
        return f"{name} {order} {value!r}"

    def in_scope(self, wanted, scope):
        for name, kind in scope.items():
            if fits(kind, wanted):
                yield name
            if kind in RECORDS:
                yield from (f"{name}.{field}" for field in (FIELDS | OWN_FIELDS[kind]).get(wanted, []))
            if kind[0] == "(":
                yield from (f"{name}[{i}]" for i, part in enumerate(parts_of(kind)) if fits(part, wanted))

    def leaf(self, wanted, scope):
        known = list(self.in_scope(wanted, scope))
        if known and self.chance(0.7):
            return self.rng.choice(known[-4:] if self.chance(0.6) else known)
        if wanted in LITERALS and self.chance(0.3):
            return f"({self.rng.choice(LITERALS[wanted])})"
        if wanted == "bool" and self.chance(0.7):
            return f"({self.cut()})"
        if wanted in COLUMNS:
            return self.rng.choice(COLUMNS[wanted])
        if wanted in RECORDS:
            form = "(@l[0] if <[T]=l> else spare)" if self.chance(0.8) else "spare"
        else:
            form = self.rng.choice(pair_forms(wanted) or ["[<I|u> for <U:u> in <[U]>]"])
        return self.expand(form, scope, 0, wanted)[0]

    def forms_of(self, wanted):
        if wanted in ("inexact", "boundary", "float32"):
            return FORMS[wanted]
        if self.reckless and self.chance(0.2):
            return RISKS.get(wanted, []) + RISKS["any"]
        if self.chance(0.15):
            return FORMS["any"] + (FORMS["scalar"] if wanted in SCALARS else [])
        if wanted in RECORDS:
            return FORMS["record"] + FORMS["any"]
        if pair_forms(wanted) and (wanted[0] == "(" or self.chance(0.6)):
            return pair_forms(wanted)
        return FORMS.get(wanted, []) + (FORMS["list"] if wanted[0] == "[" else [])

    def call(self, function, scope, depth):
        name, _, parameters, has_default = function
        given = parameters[:-1] if has_default and self.chance(0.5) else parameters
        named_from = self.rng.randint(0, len(given))
        arguments = [
            f"{parameter}=" * (i >= named_from) + self.expression(kind, scope, depth)
            for i, (parameter, kind) in enumerate(given)
        ]
        return f"{name}({', '.join(arguments)})"

    def expression(self, wanted, scope, depth):
        if wanted in WORDS:
            return self.rng.choice(WORDS[wanted])
        if wanted == "cut":
            return self.cut()
        if wanted in UNIONS:
            wanted = self.rng.choice(UNIONS[wanted])
        callable_ = [function for function in self.functions if function[1] == wanted]
        if callable_ and depth > 0 and self.chance(0.4):
            return self.call(self.rng.choice(callable_), scope, depth - 1)
        if wanted not in ("inexact", "boundary") and (depth <= 0 or self.chance(0.2)):
            return self.leaf(wanted, scope)
        form = self.rng.choice(self.forms_of(wanted))
        return f"({self.expand(form, scope, depth - 1, wanted)[0]})"

    def line(self, form, scope):
        return self.expand(form, scope, self.rng.choice([0, 1, 1, 2, 2, 3]))

    def result(self, scope):
        """Calls that share a result must agree, so a form's words and types are chosen once."""
        if not self.results or self.chance(0.75):
            form = self.rng.choice(RESULTS).replace("NAME", f'"{self.fresh("r")}"')
            if not form.startswith("select") and self.chance(0.3):
                form = f"{form[:-1]}, by={self.rng.choice(KEYS)})"
            form = re.sub("<bins>", lambda _: self.rng.choice(WORDS["bins"]), form)
            form = re.sub("<(scalar|column|numbers?)>", lambda hole: f"<{self.rng.choice(UNIONS[hole[1]])}>", form)
            self.results.append(form)
            return self.line(form, scope)[0]
        return self.line(self.rng.choice(self.results), scope)[0]

    def assignment(self, scope, own):
        if self.procedures and self.may_fill and self.chance(0.5):
            return f"unused = {self.call(self.rng.choice(self.procedures), scope, 1)}"
        if own and self.chance(0.6):
            name = self.rng.choice(own)
            updates = ["+=", "*=", "-="] if scope[name] in ("int", "float") else []
            return self.line(f"{name} {self.rng.choice(['=', '=', *updates])} <{scope[name]}>", scope)[0]
        kind = self.rng.choice(VALUES)
        text, bound = self.line(f"<{kind}:a> = <{kind}>" if self.chance(0.8) else "<U:u>, <V:v> = <(U,V)>", scope)
        scope.update(bound)
        own.extend(bound)
        return text

    def branches(self, scope, own, depth, leave):
        """A name that every branch assigns goes on."""
        heads = ["if <truth>:", *self.rng.choice([[], ["else:"], ["elif <truth>:"], ["elif <truth>:", "else:"]])]
        shared = {self.fresh("v"): self.rng.choice(VALUES)} if heads[-1] == "else:" else {}
        lines = []
        for head in heads:
            body = [self.line(f"{name} = <{kind}>", scope)[0] for name, kind in shared.items()]
            body += self.block(scope | shared, own, depth - 1, leave)
            if self.chance(0.2):
                body.append(self.line(self.rng.choice(leave), scope)[0])
            lines += [self.line(head, scope)[0], *indented(body)]
        scope.update(shared)
        own.extend(shared)
        return lines

    def loop(self, scope, own, depth, leave):
        unrolled = self.chance(0.3)
        head, bound = self.line(self.rng.choice(UNROLLED_LOOPS if unrolled else LOOPS), scope)
        # A loop over data can neither carry names nor be left.
        own, leave = (own, ["continue", *leave]) if unrolled else ([], ["continue"])
        return [head, *indented(self.block(scope | bound, own, depth - 1, leave))]

    def block(self, scope, own, depth, leave):
        """`own` are the names that may be assigned, and `leave` the statements that end the block early."""
        scope, own, lines = dict(scope), list(own), []
        outer_functions = list(self.functions), list(self.procedures)
        for _ in range(self.rng.randint(depth > 1, depth + 1)):
            if self.may_fill and self.chance(0.15):
                lines += self.definition(scope)
            choice = self.rng.random() if depth > 0 else 0
            if choice < 0.4:
                lines.append(self.assignment(scope, own))
            elif choice < 0.55:
                lines += [self.line("if <truth>:", scope)[0], "    " + self.line(self.rng.choice(leave), scope)[0]]
            elif choice < 0.8:
                lines += self.branches(scope, own, depth, leave)
            else:
                lines += self.loop(scope, own, depth, leave)
        lines.append(self.result(scope) if self.may_fill else self.assignment(scope, own))
        self.functions, self.procedures = outer_functions
        return lines

    def definition(self, scope):
        name, kind, has_default = self.fresh("f"), self.rng.choice(VALUES + SCALARS * 3), self.chance(0.5)
        parameters = {self.fresh("v"): self.rng.choice(VALUES) for _ in range(self.rng.randint(1, 3))}
        default = "=" + self.expression(list(parameters.values())[-1], scope, 1) if has_default else ""
        self.may_fill = self.chance(0.3)
        body = self.block(scope | parameters, list(parameters), self.rng.randint(0, 1), [f"return <{kind}>"])
        body.append(self.line(f"return <{kind}>", scope | parameters)[0])
        (self.procedures if self.may_fill else self.functions).append((name, kind, [*parameters.items()], has_default))
        self.may_fill = True
        return [f"def {name}({', '.join(parameters)}{default}):", *indented(body)]

    def query(self):
        lines = [SPARE]
        if self.chance(0.4):
            lines += [f"if {self.expand('<bool>', {}, self.rng.randint(0, 1))[0]}:", "    continue"]
        lines += self.block({}, [], self.rng.choice([0, 1, 1, 2, 2]), ["continue", "return"])
        return "\n".join([*lines, 'count("end")'])


def random_query(seed, events):
    return Generator(seed, events).query()
