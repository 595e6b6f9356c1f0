"""The boards that the mock can be, described as tt-umd describes a cluster."""

from typing import NamedTuple

from opspec.core.case import Case

DEFAULT = "p150"


class Board(NamedTuple):
    arch: str
    card: str  # the kind of PCIe card that it is, or is made of
    cards: int = 1
    chips_on_card: int = 1
    # Each joins two chips by two Ethernet channels: a chip and its first channel, then the other's.
    links: tuple[tuple[int, int, int, int], ...] = ()
    places: tuple[tuple[int, int], ...] = ((0, 0),)  # of each chip in the grid; only Wormhole has them

    @property
    def chips(self) -> int:
        return self.cards * self.chips_on_card

    @property
    def is_wormhole(self) -> bool:
        return self.arch == "wormhole_b0"


BOARDS = {
    "n150": Board("wormhole_b0", "n150"),
    "n300": Board("wormhole_b0", "n300", 1, 2, ((0, 8, 1, 0),), ((0, 0), (1, 0))),
    # Four n300 as two rows of four. Chips 0 to 3 are on PCIe and form a ring; n + 4 is on the card of n.
    "t3k": Board(
        "wormhole_b0",
        "n300",
        4,
        2,
        (
            *((chip, 8, chip + 4, 0) for chip in range(4)),
            *((0, 6, 2, 6), (1, 0, 3, 0), (0, 14, 1, 14), (2, 14, 3, 14), (4, 6, 5, 6), (6, 6, 7, 6)),
        ),
        ((1, 0), (1, 1), (2, 0), (2, 1), (0, 0), (0, 1), (3, 0), (3, 1)),
    ),
    "p150": Board("blackhole", "p150"),
    "p300": Board("blackhole", "p300", 1, 2, ((0, 2, 1, 9),)),
}
# tt-umd reads the kind of a card from the bits of its id above the 36th.
_CARD_IDS = {"n150": 0x18 << 36, "n300": 0x14 << 36, "p150": 0x40 << 36, "p300": 0x45 << 36}
# Harvested parts are switched off in the factory. Their number sets the cores, and so the banks of L1.
_BLACKHOLE = "harvest_mask: 192, dram_harvesting_mask: 0, eth_harvesting_mask: 288, pcie_harvesting_mask: {}"
_HARVESTED_ROWS = {"n150": 0b1000000, "n300": 0b1000001}


def of(case: Case) -> Board:
    return BOARDS[case.board or DEFAULT]


def smallest_for(chips: int) -> str:
    return next((name for name in (DEFAULT, "n300") if BOARDS[name].chips >= chips), "t3k")


def descriptor(board: Board) -> str:
    chips = range(board.chips)
    on_pcie = range(board.cards) if board.is_wormhole else chips
    places = {chip: [x, y, 0, 0] for chip, (x, y) in enumerate(board.places)} if board.is_wormhole else {}
    lines = [
        f"arch: {{{', '.join(f'{chip}: {board.arch}' for chip in chips)}}}",
        f"chips: {places}",
        f"chip_unique_ids: { {chip: chip + 1 for chip in chips} }",
        f"chips_with_mmio: {[{chip: chip} for chip in on_pcie]}",
        "ethernet_connections:" + " []" * (not board.links),
    ]
    for one, first, other, second in board.links:
        lines += [
            f"  - [{{chip: {one}, chan: {first + n}}}, {{chip: {other}, chan: {second + n}}}]" for n in (0, 1)
        ]
    lines += [
        "harvesting:",
        *(f"  {chip}: {{noc_translation: true, {_harvest(board, chip)}}}" for chip in chips),
    ]
    lines.append("boards:")
    for card in range(board.cards):
        own = list(chips[card :: board.cards])
        number = _CARD_IDS[board.card] + card
        lines.append(f"  - [{{board_id: {number}}}, {{board_type: {board.card}}}, {{chips: {own}}}]")
    if board.card == "p300":
        lines.append("asic_locations: {0: 0, 1: 1}")
    return "\n".join(lines)


def _harvest(board: Board, chip: int) -> str:
    if board.is_wormhole:
        return f"harvest_mask: {_HARVESTED_ROWS[board.card]}"
    return _BLACKHOLE.format(1 if chip else 2)  # of its two PCIe blocks, a chip uses one
