"""Error text without the parts that change from run to run or from shape to shape."""

import re

ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

# What loggers, CI, pytest and MLIR put in front of a message. They stack, so they repeat.
_PREFIX = re.compile(
    r"""^(?:[ \t]*(?:
        E(?=[ \t]{2})                                                   # pytest
      | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]?:?         # a time stamp
      | [IWEF]\d{4}\ [\d:.]+\ +\d+\ [^\]\s]+\]                          # glog
      | [IWEF]\ \S+:\d+\]                                               # tsl
      | \(\ *[\d.]+s\)\ \[[^\]]*\]\ *\S+:\d+\ +\w+\|                    # loguru
      | \|\ *\w+\ *\|\ *\w+\ *\|                                        # tt-logger
      | (?:loc\(.*?\)|\S+:\d+(?::\d+)?):(?=\ (?:error|fatal\ error):)   # an MLIR location
      | loc\(.*?\):
      | (?:fatal\ )?error:
      | what\(\):
      | TT_(?:FATAL|THROW):
    ))+[ \t]*""",
    re.VERBOSE | re.MULTILINE,
)
_CLASS = re.compile(r"^(?:(?:[\w.]*(?:Error|Exception)|[A-Z]+(?:_[A-Z]+)*|Bad StatusOr access):\s+)+")
_NUMBER = r"(?:0x[0-9a-fA-F]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_MASKS = [
    (re.compile(pattern), mask)
    for pattern, mask in [
        (r"\(assert\.hpp:\d+\)", ""),
        (r"'%?[\w.-]+ = [^'\n]*'", "'<op>'"),  # a quoted HLO instruction changes with every shape
        (r": %\w+(?::\d+)? = .*", ""),  # so does the op that MLIR prints after a message
        (r"(?<![\w/])(?:~|\.{1,2})?/?(?:[\w.+@-]+/){2,}[\w.+@-]+(?::\d+)*", "<path>"),
        (r"(?<![\w/])(?:/?[\w.+@-]+/|/)[\w+@-]+\.[A-Za-z]\w{0,4}\b(?::\d+)*", "<path>"),
        (r"%[\w.#-]*\w", "%v"),
        (r"#(ttnn_layout|loc|map)\d*", r"#\1"),
        (r"(?<![A-Za-z0-9])(?:(?:\d+|\?)x)+(?=(?:bf|f|[su]?i)\d|complex|index|!)", ""),
        (r"(?<![A-Za-z0-9])\d+(?:x\d+)+(?![A-Za-z0-9])", "N"),
        (rf"(?:(?<![\w)\]])[-+])?(?<![A-Za-z0-9]){_NUMBER}", "N"),
        (r"\bs\d+(?= ?[*+])", "N"),  # Inductor's symbolic sizes
        (r"([\[({])\s*N(?:\s*,\s*N)*\s*,?\s*([\])}])", r"\1N\2"),
        (r"\bN(?:, ?N)+\b", "N"),
        (r"\s+", " "),
        (r"\b([^;:]{8,}?)(?:; \1)+", r"\1"),  # one clause for each dimension
    ]
]
# Messages that say only that something else went wrong.
_WRAPPER = re.compile(
    r"""(?:Error\ code:\ N | Exception:? | Fatal\ error | Aborted.{0,16} | Segmentation\ fault.{0,16}
      | Fatal\ Python\ error:.* | terminate\ called.* | Traceback\ \(most.* | C\+\+\ compile\ error
      | backend='\w+'\ raised:? | Command\ .*\ (?:returned\ non-zero|died\ with).*
      | (?:\S+:\ )?(?:compilation|compile|pipeline|pass\ pipeline|command|process)\ (?:failed|terminated)
        (?:\ with\ (?:exit\ )?(?:code|status)\ N)?
      | (?:exited\ with\ |exit\ )(?:code|status):?\ N | N\ errors?\ generated
      | failed\ to\ run\ (?:translation|configuration)\ of\ source\ executable.*
      | failed\ to\ (?:serialize|translate)\ executables?.* | Failures\ have\ been\ detected.*
      | Failed\ to\ (?:convert|run|create)\ .*(?:module|pipeline) | Error\ invoking\ IREE.*
    )?\W*""",
    re.VERBOSE | re.IGNORECASE,
)


def strip_prefixes(text: str) -> str:
    """The text without colour codes and without what loggers put before each line."""
    return _PREFIX.sub("", ANSI.sub("", text))


def mask(text: str) -> str:
    """One function for the expected and the seen text, so that they compare."""
    text = strip_prefixes(text)
    for pattern, replacement in _MASKS:
        text = pattern.sub(replacement, text)
    return text.strip()


def gist(text: str) -> str:
    """Masked text without its exception class and status code, which differ between versions."""
    masked = mask(text)
    return _CLASS.sub("", masked) or masked


def is_wrapper(text: str) -> bool:
    return bool(_WRAPPER.fullmatch(gist(text)))
