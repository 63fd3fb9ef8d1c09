"""One colour for each segment, the same on every page and chart."""

# Six of Okabe and Ito's colours. Then, in turn, the mid-toned colour farthest in Oklab from all
# before it, as seen with normal vision and with each of the three kinds of dichromacy.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#780040", "#402098"),
    *("#a0d8a0", "#785028", "#a83878", "#9078f0", "#00e0f0", "#90b078", "#503868", "#c8d030"),
    *("#5048b8", "#e0a8c0", "#a06050", "#583800", "#907090", "#e88040", "#606090", "#70d070"),
    *("#6880c8", "#883850", "#7898f0", "#600078", "#b898c8", "#7860d8", "#704090", "#d07068"),
    *("#708818", "#900020", "#006870", "#706818", "#d890a0", "#9850a8", "#a8c098", "#68c8e0"),
)


def colour_of(segment: int) -> str:
    """It depends on the number alone, so a segment keeps its colour when others are added.

    Past a dozen the colours draw close, and after 40 they repeat: always show the number too.
    """
    return COLOURS[segment % len(COLOURS)]


def text_colour_on(background: str) -> str:
    """Black or white, whichever has the higher WCAG contrast with a colour such as "#0072b2"."""
    channels = [byte / 255 for byte in bytes.fromhex(background[1:])]
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels
    )
    luminance = 0.2126 * red + 0.7152 * green + 0.0722 * blue
    return "#000000" if (luminance + 0.05) / 0.05 > 1.05 / (luminance + 0.05) else "#ffffff"
