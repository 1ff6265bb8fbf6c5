"""What users are told about grids, maps, and how a map lies on a slide."""

from arrayscore.errors import Code


class Problem(Code):
    """Why a grid, a map or an option about them is refused."""

    NO_GRID = (
        "{path}: no grid of spots was found on this slide; if it is a tissue microarray, "
        "give its grid with <grid>, and if it is one spot or specimen, score it without a grid map"
    )


class Notice(Code):
    """What was read or decided, and what to check."""

    ABOUT_FILE = "{file}: {note}"

    # Which map a file has
    NOT_IN_THE_MAP = "{count} file(s) are not in the map, such as {example}"
    KEEPS_ANOTHER_MAP = (
        "{file}: is of block {block} too, but keeps another map; score it with <map>"
    )
    HAS_THE_NEW_MAP = "{file}: now has block {block}'s new map"

    # How it lies
    SHOWS_THE_MAP = "{file}: shows the map {lies}"
    SHOWS_THE_MAP_BY_TISSUE = "{file}: shows the map {lies}, as its tissue matches {section}"
    SHOWS_THE_MAP_WITH_STRAYS = (
        "{file}: shows the map {lies}, as you said. But {spots} then lie where the map has no "
        "core, so check the orientation"
    )
    NO_PATIENTS = "no patients were assigned: {cause}"
    CONFIRM_A_FIT = (
        "no patients were assigned: {cause}. Compare the pictures of the fits with the block, and "
        "confirm one at the review desk or with <orientation> NAME{choices}"
    )
    GIVE_A_FIT = (
        "no patients were assigned: {cause}. Compare the pictures of the fits with the block, and "
        "confirm one with <orientation> NAME{choices}"
    )
    LIKELIEST_FIT = ". The likeliest is <orientation> {label} (the map {lies})"
    POSSIBLE_FITS = ", one of {labels}"

    # Whether it is of its block
    UNLIKE_ITS_BLOCK = (
        "{file}: does not look like {section}, which has the same map, so its spots count for no "
        "patient. Check its block and map; if they are right, confirm the fit at the review desk"
    )
    NOT_SHOWN_TO_MATCH = (
        "{file}: could not be shown to match {section}, which has the same map, so its spots "
        "count for no patient. Check its block and map; if they are right, confirm the fit at the "
        "review desk"
    )
