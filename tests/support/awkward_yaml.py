"""YAML that readers disagree on, with what it means to kubectl. A test on the cluster asks kubectl itself."""

_TEXT = (
    *("48:00:00", "12:30", "1:30.5", "2024-01-31", "2024-01-31T10:00:00Z", "2024-01-31 10:00:00 +01:00", "="),
    *("1.2.3", "0x", "1e", "_1", "yEs", "nULL", "1e999", "+", ".", "0b2", "1,000", "\u0663", "inf", "NaN"),
)
SCALARS = {each: each for each in _TEXT} | {
    **dict.fromkeys(("y", "Y", "yes", "On", "TRUE"), True),
    **dict.fromkeys(("n", "NO", "off", "False"), False),
    **dict.fromkeys(("~", "null", "NULL"), None),
    "0400": 256,
    "0o17": 15,
    "008": 8,
    "0x1F": 31,
    "0X1f": 31,
    "0b101": 5,
    "-0b11": -3,
    "1_000": 1000,
    "+12": 12,
    "1e3": 1000,
    "1_e3": 1000,
    "0_x1": 1,
    "1.0": 1,
    "1.": 1,
    "1.10": 1.1,
    ".5": 0.5,
    "-1.5E-3": -0.0015,
    "9007199254740993": 9007199254740993,
    "1e30": 1e30,
    '"yes"': "yes",
    "'0400'": "0400",
    "!!str 12": "12",
    '!!int "12"': 12,
    "!!binary aGk=": "hi",
    "{on: 1, 12: 2, 0x10: 3, 1.5: 4, '1e3': 5}": {"true": 1, "12": 2, "16": 3, "1.5": 4, "1e3": 5},
    "&base {a: 1, b: 2}": {"a": 1, "b": 2},
    "{<<: *base, b: 3}": {"a": 1, "b": 3},
    "{<<: [{a: 5}, *base]}": {"a": 5, "b": 2},
}


def job_with(values):
    """A Job whose template has them in a list, `awkward`."""
    return """\
apiVersion: batch/v1
kind: Job
metadata:
  name: awkward
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - {name: main, image: a, resources: {limits: {memory: 1Gi}}}
    awkward:
""" + "".join(f"      - {each}\n" for each in values)
