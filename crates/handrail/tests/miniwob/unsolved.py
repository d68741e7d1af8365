"""The tasks that are not solved, each with what it needs that a tree does not give."""

NEEDS = {
    "colour": "click-color click-shades use-colorwheel-2",
    "the shapes in a drawing": "click-shape count-shape count-sides drag-cube drag-shapes drag-shapes-2 "
    "identify-shape number-checkboxes",
    "places in a drawing": "bisect-angle circle-center draw-circle draw-line find-midpoint right-angle",
    "following something that moves or flashes": "chase-circle hover-shape moving-items simon-says stock-market",
    "knowing synonyms": "click-checkboxes-soft",
    "luck, since its opponent can force a draw": "tic-tac-toe",
}
UNSOLVED = {task: need for need, tasks in NEEDS.items() for task in tasks.split()}

# The tasks whose solver works only in the other browser.
UNSOLVED_IN = {
    "chromium": {
        "click-menu-2": "an empty span as an icon, which Chromium does not list",
        "visual-addition": "empty spans as blocks, which Chromium does not list",
    },
    "firefox-esr": {
        "drag-circle": "shapes of SVG, which Firefox does not list",
        "drag-single-shape": "shapes of SVG, which Firefox does not list",
        "grid-coordinate": "shapes of SVG, which Firefox does not list",
        "sign-agreement": "a scroll of a disabled field, which the page does not notice in Firefox",
    },
}
