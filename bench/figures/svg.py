"""The pieces that plots are made of."""

FONT = 'font-family="sans-serif" font-size="14"'
CENTRED = 'text-anchor="middle"'
ORANGE, GREEN, BLUE, GREY = "#d55e00", "#009e73", "#0072b2", "#6e6e6e"


def text(x: float, y: float, words: object, more: str = CENTRED) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {more}>{words}</text>'


def upright(x: float, y: float, words: str) -> str:
    return text(-y, x, words, f'{CENTRED} transform="rotate(-90)"')


def picture(width: int, height: int, shapes: list[str]) -> str:
    start = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {FONT}>'
    return "\n".join(
        [start, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"]
    )
