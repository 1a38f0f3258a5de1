"""Errors that have nothing to do with memory. Only these make an `ApplicationError` Confirmed."""

from memoryaware.diagnosis.signatures.model import Kind, Signature

_FIX = "Fix the program or its input."
_CHECK = "Check its command, its files and its permissions."
_ERRORS = ("Value", "Key", "Type", "Index", "Name", "Attribute", "Import", "ModuleNotFound", "Syntax", "ZeroDivision")
_EXCEPTIONS = ("NullPointer", "IllegalArgument", "ClassNotFound", "NumberFormat", "NullReference")


def _ordinary(what: str, advice: str, pattern: str, sample: str) -> Signature:
    """`what` follows "its log shows", where the line itself may not be quoted."""
    return Signature(Kind.ORDINARY, "any program", advice, {pattern: sample}, what)


SIGNATURES = (
    *(
        _ordinary(f"the error {name}Error", _FIX, rf"\b{name}Error: ", f"{name}Error: sample")
        for name in (*_ERRORS, "Reference")
    ),
    *(
        _ordinary(f"the error {name}Exception", _FIX, rf"\b{name}Exception\b", f"java.lang.{name}Exception")
        for name in _EXCEPTIONS
    ),
    _ordinary(
        "a Go panic",
        _FIX,
        r"^panic: runtime error: (?:index|slice|invalid|integer)",
        "panic: runtime error: index out of range",
    ),
    _ordinary("that something was not found", _CHECK, r": (?:command )?not found$", "sh: bwa: not found"),
    _ordinary("a missing file", _CHECK, r"no such file or directory", "cat: /data/x: No such file or directory"),
    _ordinary("a denied permission", _CHECK, r"permission denied", "mkdir: /out: Permission denied"),
    _ordinary("a read-only file system", _CHECK, r"read-only file system", "touch: /x: Read-only file system"),
    _ordinary(
        "an unknown option", _CHECK, r"(?:unknown|unrecognized|invalid) (?:option|flag)", "error: unknown flag: --t"
    ),
    _ordinary(
        "a failed login",
        "Check its credentials.",
        r"authentication failed",
        'FATAL:  password authentication failed for user "etl"',
    ),
)
