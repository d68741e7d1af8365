"""Tasks that are done by clicking: buttons, links, tabs, menus and trees."""

import re

from agent import SUBMIT, Failed, aimed, button, click

from .registry import solves


def click_or_press(agent, target):
    """Clicks a control. One that something else hides is pressed."""
    try:
        agent.act(click(target))
    except Failed as failure:
        if failure.reason != "target_occluded":
            raise
        agent.act(aimed("press", target))


@solves("click-test")
def only_button(agent, lines):
    agent.act(click(lines.first("button")))


@solves("click-test-2 click-test-transfer click-button-sequence")
def numbered_buttons(agent, lines):
    for name in re.findall("ONE|TWO", agent.instruction):
        click_or_press(agent, lines.first("button", name))


@solves("button-delay")
def delayed_button(agent, lines):
    # A press does not wait for the page to hold still, so it keeps time better than a click.
    pause = {"action": "wait", "ms": int(agent.asked(r"wait (\d+)")) * 1000 - 90}
    agent.act(aimed("press", lines.first("button", "ONE")), pause, aimed("press", lines.first("button", "TWO")))


@solves("click-button unicode-test")
def named_button(agent, lines):
    agent.act(click(lines.named(agent.asked('"(.*)"'), "button")[0]))


@solves("click-dialog click-dialog-2")
def dialog(agent, lines):
    name = agent.asked('"(.*)"')
    agent.act(click(lines.first("button", "Close" if name == "x" else name)))


@solves("click-widget")
def widget(agent, lines):
    def kind(line):
        if line.role != "textbox":
            return line.role
        return "textarea" if "multiline" in line.states else "text"

    widgets = lines.all("button checkbox radio textbox")
    agent.act(click(next(line for line in widgets if kind(line) == agent.asked('"(.*)"'))))


@solves("click-checkboxes click-checkboxes-large click-checkboxes-transfer click-option")
def boxes(agent, lines):
    names = agent.asked("Select (.*) and click").split(", ")
    for box in lines.all("checkbox radio"):
        if box.name in names:
            click_or_press(agent, box)
    agent.act(SUBMIT)


@solves("click-tab")
def tab(agent, lines):
    agent.act(click(lines.named(agent.asked(r"(Tab #\d)"), "tab link")[-1]))


@solves(
    "click-link click-tab-2 click-tab-2-easy click-tab-2-hard click-tab-2-medium "
    "click-collapsible-2 click-collapsible-2-nodelay"
)
def link_in_a_section(agent, lines):
    def find(lines):
        return lines.named(agent.asked('"(.*)"')).all(state="clickable")

    for section in lines.all("tab"):
        if find(lines):
            break
        if "selected" not in section.states:
            agent.act(click(section.inside[0] if section.inside.all("link") else section))
            lines = agent.look()
    # One task ends at the tab that would have had the link.
    if not lines.named("START"):
        agent.act(click(find(lines)[0]))


@solves("click-collapsible click-collapsible-nodelay")
def collapsible(agent, lines):
    agent.act(click(lines.first("tab", "Section")))
    agent.act(click(agent.look().all(name="^Submit$")[-1]))


@solves("click-menu")
def menu(agent, lines):
    *parents, item = agent.asked("Select (.*)").split(">")
    agent.act(*[aimed("move", name) for name in parents], click(item))


@solves("click-menu-2")
def menu_with_icons(agent, lines):
    meanings = {"disk": "Save", "seek-start": "Prev", "seek-end": "Next", "zoomin": "Zoom In", "zoomout": "Zoom Out"}
    if "labeled" in agent.instruction:
        item = agent.asked('labeled "(.*)"')
    else:
        icon = lines.first("image").name.removeprefix("ui-icon-")
        item = meanings.get(icon, icon.capitalize())
    agent.act(button("Menu"))
    if not agent.look().named(item, "menuitem"):
        agent.act(aimed("move", "Playback", expect={"name": item}))
    agent.act(click(item, role="menuitem"))


@solves("navigate-tree")
def file_tree(agent, lines):
    name = agent.asked('"(.*)"')
    while not lines.named(name):
        agent.act(click(lines.first("image", "expandable")))
        lines = agent.look()
        if lines.named("START"):
            return
    row = lines.named(name)[0]
    agent.act(click((row.inside.named(name) or [row])[0]))


@solves("find-greatest")
def greatest_card(agent, lines):
    cards = lines.all(state="clickable")
    numbers = []
    for card in cards:
        agent.act(click((card.x, card.y)))
        shown = [line for line in agent.look().all(name=r"^\d+$") if line.x is not None]
        numbers.append(int(min(shown, key=lambda line: abs(line.x - card.x) + abs(line.y - card.y)).name))
    best = cards[numbers.index(max(numbers))]
    agent.act(click((best.x, best.y)), SUBMIT)


@solves("generate-number")
def generated_number(agent, lines):
    def fits(number):
        if "than" not in agent.instruction:
            return number % 2 == ("odd" in agent.instruction)
        relation, limit = agent.asked(r"(less|greater) than (\d+)")
        return number < int(limit) if relation == "less" else number > int(limit)

    agent.act(button("Generate"))
    while not fits(int(agent.look().first("text", r"^\d+$").name)):
        agent.act(button("Generate"))
    agent.act(SUBMIT)


@solves("odd-or-even")
def odd_or_even(agent, lines):
    rows = zip(lines.all("text", r"^-?\d+$"), lines.named("Odd"), lines.named("Even"), strict=True)
    agent.act(*[click(odd if int(number.name) % 2 else even) for number, odd, even in rows], SUBMIT)
