"""Tasks that are done by filling in fields, choosing from lists and setting sliders."""

import calendar
import json
import re
from datetime import datetime

from webcolors import name_to_hex

from agent import SUBMIT, aimed, button, click, fill, key, typed

from .registry import solves


def answer(agent, lines, text):
    agent.act(fill(lines.all("textbox")[-1], text), SUBMIT)


@solves("enter-text enter-text-dynamic enter-text-2")
def text(agent, lines):
    text = agent.asked('"(.*)"')
    if "case" in agent.instruction:
        text = text.upper() if "upper" in agent.instruction else text.lower()
    answer(agent, lines, text)


@solves("enter-password")
def password(agent, lines):
    steps = [[click(name), typed(agent.asked('"(.*)"'))] for name in ("Password", "Verify password")]
    agent.act(*steps[0], *steps[1], SUBMIT)


@solves("login-user login-user-popup")
def login(agent, lines):
    for name, text in zip(("Username", "Password"), agent.asked('"(.*?)".*"(.*?)"'), strict=True):
        agent.act(click(name))
        if agent.look().named("Cancel"):
            agent.act(button("Cancel"), click(name))
        agent.act(typed(text))
    agent.act(click(lines.first("button")))


@solves("enter-date")
def date(agent, lines):
    date = datetime.strptime(agent.asked(r"Enter (\S+)"), "%m/%d/%Y")
    agent.act(fill(lines.first("dateeditor"), f"{date:%Y-%m-%d}"), SUBMIT)


@solves("enter-time")
def time(agent, lines):
    time = datetime.strptime(agent.asked("Enter (.*) as"), "%I:%M %p")
    agent.act(fill(lines.first("dateeditor"), f"{time:%H:%M}"), SUBMIT)


def pick_date(agent, field, text):
    """Chooses a date from the calendar that a field opens."""
    date = datetime.strptime(text, "%m/%d/%Y")
    agent.act(click(field))
    lines = agent.look()
    month = re.search("|".join(calendar.month_name[1:]), lines.text())[0]
    months = date.month - list(calendar.month_name).index(month)
    turns = [click("Next" if months > 0 else "Prev", role="link")] * abs(months)
    agent.act(*turns, click(str(date.day), role="link"))


@solves("choose-date choose-date-easy choose-date-medium choose-date-nodelay")
def date_from_calendar(agent, lines):
    pick_date(agent, lines.first("textbox"), agent.asked(r"Select (\S+)"))
    agent.act(SUBMIT)


@solves("focus-text focus-text-2")
def focus(agent, lines):
    place = re.search(r"\d", agent.instruction)
    agent.act(click(lines.all("textbox")[int(place[0]) - 1 if place else 0]))


@solves("copy-paste copy-paste-2")
def copy_and_paste(agent, lines):
    place = re.search(r"\d", agent.instruction)
    source = lines.all("textbox", state="multiline")[int(place[0]) - 1 if place else 0]
    target = next(field for field in lines.all("textbox") if "multiline" not in field.states)
    agent.act(click(source), key("ctrl+a"), key("ctrl+c"), click(target), key("ctrl+v"), SUBMIT)


@solves("find-word")
def word(agent, lines):
    # A short paragraph is taken for the field's label.
    paragraph = lines.text() or lines.first("textbox").name
    answer(agent, lines, re.sub(r"\W", "", paragraph.split()[int(agent.asked(r"(\d+)")) - 1]))


@solves("scroll-text")
def last_word(agent, lines):
    answer(agent, lines, agent.read(lines.first("textbox")).split()[-1].strip("."))


@solves("scroll-text-2")
def scroll_to_end(agent, lines):
    agent.act(aimed("scroll", lines.first("textbox"), dy=30 if "bottom" in agent.instruction else -30), SUBMIT)


@solves("sign-agreement")
def agreement(agent, lines):
    if "cancel button" in agent.instruction:
        agent.act(button("Cancel"))
        return
    name, choice = agent.asked('"(.*?)".*"(.*?)"')
    agent.act(aimed("scroll", lines.first("textbox"), dy=40), fill("Name", name), button(choice))


@solves("text-transform")
def skewed_text(agent, lines):
    answer(agent, lines, "".join(lines.text().split()))


@solves("simple-arithmetic")
def arithmetic(agent, lines):
    one, sign, other = re.search(r"(\d) (.) (\d)", lines.text() + lines.first("textbox").name).groups()
    one, other = int(one), int(other)
    answer(agent, lines, {"+": one + other, "-": one - other, "x": one * other}[sign])


@solves("simple-algebra")
def algebra(agent, lines):
    one, sign, other, result = re.search(r"(\w) ([-+]) (\w) = (\d+)", lines.text()).groups()

    def fits(x):
        left, right = (x if term == "x" else int(term) for term in (one, other))
        return (left + right if sign == "+" else left - right) == int(result)

    answer(agent, lines, next(filter(fits, range(-200, 200))))


@solves("visual-addition")
def blocks(agent, lines):
    answer(agent, lines, len(lines.all("image", "block")))


@solves("guess-number")
def guess(agent, lines):
    least, most = 0, 9
    while not lines.named("START"):
        guess = (least + most) // 2
        agent.act(fill(lines.first("spinbutton"), guess), SUBMIT)
        lines = agent.look()
        if "lower" in lines.text():
            most = guess - 1
        else:
            least = guess + 1


@solves("read-table read-table-2")
def table(agent, lines):
    rows = dict(row.split("\t") for row in agent.read(lines.first("table")).splitlines())
    asked = re.search("value of (.*) into", agent.instruction)

    def label(field):
        return asked[1] if asked else (field.name or lines[lines.index(field) - 1].name).strip(":")

    agent.act(*[fill(field, rows[label(field)]) for field in lines.all("textbox")], SUBMIT)


@solves("multi-layouts multi-orderings")
def movie_search(agent, lines):
    texts = agent.asked(r"for (.*) movies directed by (.*) from year (\d+)")
    fields = [lines.first("textbox", label) for label in ("Genre", "Director", "Year|Date")]
    agent.act(*map(fill, fields, texts), click(lines.all(name="^(Submit|Search|Go!)$")[-1]))


@solves("choose-list")
def drop_down(agent, lines):
    agent.act(aimed("select", lines.first("combobox"), option=agent.asked("Select (.*) from")), SUBMIT)


@solves("click-scroll-list")
def list_box(agent, lines):
    names = agent.asked("Select (.*) from")
    options = [line for line in agent.look("all").all("listitem") if f", {line.name}," in f", {names},"]
    agent.act(*[click(option, modifiers=["ctrl"]) for option in options], SUBMIT)


@solves("use-autocomplete use-autocomplete-nodelay")
def autocomplete(agent, lines):
    start, *end = re.findall('"(.*?)"', agent.instruction)
    agent.act(click(lines.first("textbox combobox")), typed(start))
    choose_suggestion(agent, lambda name: name.startswith(start) and name.endswith("".join(end)))
    agent.act(SUBMIT)


def choose_suggestion(agent, fits):
    """Waits for a field's list of suggestions, and chooses the first that fits."""
    agent.act({"action": "wait", "expect": {"role": "list"}})
    suggestions = agent.look("all").all("listitem menuitem")
    place = next(place for place, line in enumerate(suggestions, 1) if fits(line.name))
    # With keys, because a list whose items wrap under the pointer never holds still.
    agent.act(key("Down", place), key("Enter"))


@solves("use-colorwheel")
def colour_by_name(agent, lines):
    answer(agent, lines, name_to_hex(agent.asked(r"Select (\w+)"))[1:].upper())


@solves("use-spinner")
def spinner(agent, lines):
    number = int(agent.asked(r"(-?\d+)"))
    presses = [key("Up" if number > 0 else "Down")] * abs(number)
    agent.act(click(lines.first("spinbutton")), *presses, SUBMIT)


def set_slider(agent, index, wanted):
    """Moves a slider with the arrow keys. Its number is the text after its handle."""
    agent.act(click(agent.look().all(name="slider-handle")[index]))
    lines = agent.look()
    distance = wanted - int(lines.after(lines.all(name="slider-handle")[index]).first(name=r"^-?\d+$").name)
    if distance:
        agent.act(key("Right" if distance > 0 else "Left", abs(distance)))


@solves("use-slider use-slider-2")
def sliders(agent, lines):
    numbers = agent.asked(r"(\[.*\]|-?\d+)").strip("[]")
    for index, number in enumerate(json.loads(f"[{numbers}]")):
        set_slider(agent, index, number)
    agent.act(SUBMIT)


@solves("form-sequence")
def slider_and_box(agent, lines):
    number, place = map(int, agent.asked(r"(-?\d+) with.* (\d)"))
    set_slider(agent, 0, number)
    agent.act(click(lines.all("checkbox")[place - 1]), SUBMIT)


@solves("form-sequence-2")
def radio_and_text(agent, lines):
    radio, text, field = agent.asked(r'(\d).*"(.*)" into the (\d)')
    agent.act(click(lines.all("radio")[int(radio) - 1]), fill(lines.all("textbox")[int(field) - 1], text), SUBMIT)


@solves("form-sequence-3")
def drawn_drop_down(agent, lines):
    option, name = agent.asked('Choose (.*) from.*"(.*)"')
    agent.act(click(lines.first(state="clickable")), click(option, role="listitem"), button(name))


@solves("text-editor")
def styled_text(agent, lines):
    editor = lines.first("textbox")
    word = re.search(r"the text (\S+) the", agent.instruction)
    agent.act(click(editor), key("ctrl+a"))
    if word:
        words = editor.value.split(" ")
        start = sum(len(before) + 1 for before in words[: words.index(word[1])])
        # The caret goes into the word and back, because Firefox has one more stop for it where a line wraps.
        letters = max(len(word[1].strip(".,")), 2)
        agent.act(key("ctrl+Home"), key("Right", start + letters), key("ctrl+Left"), key("shift+Right", len(word[1])))
    if "color" in agent.instruction:
        # The swatches have no names. The palette's first row is black, and then the colours of the rainbow.
        place = ["red", "orange", "yellow", "green", "blue", "purple"].index(agent.asked(r"color (\w+)")) + 1
        agent.act(click(lines.first(name="picker")))
        agent.act(click(agent.look("all").all(name="picker-item")[place]), SUBMIT)
    else:
        style = agent.asked("style (bold|italic|underline)")
        agent.act(click(lines.first("button togglebutton", style)), SUBMIT)
