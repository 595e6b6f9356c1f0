"""Error text without the parts that change from run to run or from case to case.

`mask` removes those parts, `gist` also the exception's class, and `signature_of` whatever else is
not needed to tell one bug from another.

Messages can be megabytes long, so every pattern here takes linear time: it starts only at the
start of a word or a line, and a search for its end is bounded.
"""

import re

SIGNATURE_VERSION = 2  # raised whenever the same output would get another signature
ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

# glibc notices a write outside a buffer only later, and which of its checks does so is chance.
HEAP_CORRUPTION = "heap corruption"
HEAP_MESSAGE = re.compile(
    r"""\b(?:free|malloc|realloc|malloc_consolidate|munmap_chunk|mremap_chunk|tcache_thread_shutdown)\(\):
        \ (?:invalid|corrupted|unaligned|unsorted|smallbin|largebin|mismatching|memory|double|too\ many)
      | double\ free\ or\ corruption | corrupted\ (?:size\ vs\.\ prev_size|double-linked\ list)
      | \bmalloc\.c:\d+\b.{0,40}[Aa]ssertion | Fatal\ glibc\ error:\ malloc""",
    re.VERBOSE,
)
# The last line of llvm_unreachable(message). The message is on the line before it.
UNREACHABLE = re.compile(r"UNREACHABLE executed(?: at (?:\S{0,400}/)?(?P<file>[\w.+-]+):(?P<line>\d+))?!?")

# What loggers, CI, pytest and MLIR put in front of a message. They stack, so they repeat.
_PREFIX = re.compile(
    r"""^(?:[ \t]*+(?:
        E(?=[ \t]{2})                                                   # pytest
      | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]?:?         # a time stamp
      | [IWEF]\d{4}\ [\d:.]+\ +\d+\ [^\]\s]+\]                          # glog
      | [IWEF]\ \S+:\d+\]                                               # tsl
      | \(\ *[\d.]+s\)\ \[[^\]\n]*\]\ *\S+:\d+\ +\w+\|                  # loguru
      | \|\ *\w+\ *\|\ *\w+\ *\|                                        # tt-logger
      | (?:loc\(.*?\)|\S+:\d+(?::\d+)?):(?=\ (?:error|fatal\ error):)   # an MLIR location
      | loc\(.*?\):
      | (?:fatal\ )?error:
      | what\(\):
      | TT_(?:FATAL|THROW):
    )){1,8}[ \t]*""",
    re.VERBOSE | re.MULTILINE,
)
_CLASS = re.compile(r"^(?:(?:[\w.]*(?:Error|Exception)|[A-Z]+(?:_[A-Z]+)*|Bad StatusOr access):\s+)+")
_NUMBER = r"(?:0x[0-9a-fA-F]+|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_PATH_START = r"(?<![\w/.+@~-])"
_TEMPORARY = r"tmp(?:_acc)?|buf|op|arg|(?:in_|out_|in_out_)ptr|ks|[xrp]"  # of Inductor and XLA
_SIZE = r"(?:N|\?|d\d+|[su](?!(?:8|16|32|64)\b)\d+)"  # also symbols, as s77; but s32 is a dtype
_FLOAT = r"b?f(?:16|32|64)(?![0-9a-f])|f[468]E"  # no other digits, or 0xf0 would be an empty tensor
_MASKS = [
    (re.compile(pattern), mask)
    for pattern, mask in [
        ("[\u2018\u2019]", "'"),  # g++ quotes as the locale says
        (r"\(assert\.hpp:\d+\)|; did you mean '\w+'\?", ""),
        (r"(?<=UNREACHABLE executed at )\S{0,400}/", ""),  # the file's name tells these aborts apart
        # Instructions that XLA quotes, and ops that MLIR prints after a message.
        (r"(?m)'%?[\w.-]+ = [^'\n]*(?:'|$)", "'<op>'"),
        (r": %\w+(?::\d+)? = .*", ""),
        (r"\s+", " "),
        (_PATH_START + r"(?:~|\.{1,2})?/?(?:[\w.+@-]++/){2,}[\w.+@-]+(?::\d+)*", "<path>"),
        (_PATH_START + r"(?:/?[\w.+@-]++/|/)[\w+@-]++\.[A-Za-z]\w{0,4}\b(?::\d+)*", "<path>"),
        # Names that the compiler makes up: %12, #loc3, tmp8, and kernels named after their ops.
        (r"%[\w.#-]*\w", "%v"),
        (r"#(ttnn_layout|loc|map)\d*", r"#\1"),
        (rf"\b({_TEMPORARY})\d+(?![A-Za-z0-9])", r"\1N"),
        (r"\b(cpp|triton_[a-z]{3})_fused\w*", r"\1_fused"),
        (r"\b\w+_fusion\b", "fusion"),
        # Numbers. tensor<8x4xf32> becomes tensor<f32>, which is how rank 0 is written.
        (rf"(?<![A-Za-z0-9?])(?:(?:\d+|\?)x)++(?={_FLOAT}|[su]?i\d|complex|index|vector|!)", ""),
        (r"(?<![A-Za-z0-9])\d++(?:x\d++)++(?![A-Za-z0-9])", "N"),
        (rf"(?:(?<![\w)\]])[-+])?(?<![A-Za-z0-9]){_NUMBER}", "N"),
        (r"\bs\d+(?= ?[*+])", "N"),  # Inductor's symbolic sizes
        (r"(?<=[a-zN])(?:[._]N(?![A-Za-z]))+", ""),  # add.3 and add_1, whose first is plain add
        # Lists of numbers, of any length: (4, 8), (4,) and () all become (N).
        (rf"([\[({{]) ?{_SIZE}(?: ?, ?{_SIZE})*+ ?,? ?([\])}}])", r"\1N\2"),
        (r"\[ ?\]", "[N]"),
        (r"\{\}", "{N}"),
        (r"(?<![\w>)\]])\(\)", "(N)"),
        (r"\[\[N\](?:, ?\[N\])*+\]", "[N]"),
        (r"\(\(N\)(?:, ?\(N\))*+,?\)", "(N)"),
        (r"\bN(?:, ?N\b)+", "N"),
        (r"(?<=\[N\])\{[N:][^{}]{0,40}\}", ""),  # HLO's layouts, which rank 0 lacks
        (r"\b(array<\w+): N>", r"\1>"),
    ]
]
_CHECK = re.compile(r"RET_CHECK failure|Check failed")
BARE_INSTRUCTION = re.compile(r"(?<![\w.%-])%?[\w.-]++ = \(*+\w++\[.*")  # of HLO, outside quotes
_SHORTEST_CLAUSE = 8  # characters; anything shorter repeats by chance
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
# The names of dtypes in MLIR, HLO, torch, numpy, C++ and tt-metal.
_DTYPE = re.compile(
    r"""(?<![A-Za-z0-9])(?:torch\.|c10::|at::)?k?(?:
        (?:b?float|u?int|complex|b?fp?|tf|[su]?i|[suc])(?:4|8|16|32|64|128)(?:_?e\dm\d\w*|_[tb])?
      | (?:cpu|cuda|xla)?(?:b?float(?:16)?|half|double|long|int|short|char|byte|bool)(?:tensor|type)
      | i1 | pred | bool | (?:complex)?(?:half|float|double) | long | int | short | char | byte
    )(?![A-Za-z0-9])""",
    re.VERBOSE | re.IGNORECASE,
)


def without_dtypes(text: str) -> str:
    return _DTYPE.sub("<dtype>", text)


def strip_prefixes(text: str) -> str:
    """The text without colour codes and without what loggers put before each line."""
    return _PREFIX.sub("", ANSI.sub("", text))


def mask(text: str) -> str:
    """One function for the expected and the seen text, so that they compare."""
    text = strip_prefixes(text)
    for pattern, replacement in _MASKS:
        text = pattern.sub(replacement, text)
    return _without_repeats(text).strip()


def _without_repeats(text: str) -> str:
    """Some errors have a clause for each dimension: `bad: size N is odd; size N is odd` keeps one."""
    first, *clauses = text.split("; ")
    kept, last = [first], first
    for clause in clauses:
        ending = last.rpartition(": ")[2]
        if len(ending) >= _SHORTEST_CLAUSE and clause.startswith(ending):
            kept.append(clause.removeprefix(ending))
        elif len(clause) < _SHORTEST_CLAUSE or not last.endswith(clause):
            kept.append(f"; {clause}")
        last = clause
    return "".join(kept)


def gist(text: str) -> str:
    """Masked text without its exception class and status code, which differ between versions."""
    masked = mask(text)
    return _CLASS.sub("", masked) or masked


def signature_of(message: str) -> str:
    if HEAP_MESSAGE.search(message):
        return HEAP_CORRUPTION
    # A failed check is known by its condition. The instruction that it prints is only where it struck.
    return BARE_INSTRUCTION.sub("'<op>'", gist(message)) if _CHECK.search(message) else gist(message)


def is_wrapper(text: str) -> bool:
    return bool(_WRAPPER.fullmatch(gist(text)))
