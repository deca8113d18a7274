"""What a visitor does and sees."""

from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from benchmarks.harness import click, page_link, run_after, settle


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def numbers(tab):
    return tab.get_by_test_id("stMetricValue").all_inner_texts()


def go(tab, page):
    click(tab, page_link(tab, page))
    expect(tab.get_by_role("heading", level=1)).to_have_text(
        "From noise to data" if page == "DDPM" else page
    )


def train(tab):
    click(tab, tab.get_by_role("radio", name="Network"))
    expect(tab.get_by_text("No network trained yet")).to_be_visible()
    button(tab, "Train").click()
    expect(tab.get_by_text("Network trained just now")).to_be_visible()
    settle(tab)


def download(tab, label, folder):
    with tab.expect_download() as event:
        button(tab, label).click()
    event.value.save_as(folder / event.value.suggested_filename)
    return folder / event.value.suggested_filename


def choose(tab, *names):
    for name in names:
        click(tab, tab.get_by_role("radio", name=name, exact=True))


def field(tab, label):
    return tab.get_by_role("textbox", name=f"Type {label}", exact=True)


def slider(tab, label):
    return tab.locator(f'input[type=range][aria-label="{label}"]')


def type_in(tab, label, text):
    field(tab, label).fill(text)
    run_after(tab, lambda: field(tab, label).press("Enter"))


def nudge(tab, label, *keys):
    for key in keys:
        run_after(tab, lambda key=key: slider(tab, label).press(key))


def address(tab):
    return dict(parse_qsl(urlsplit(tab.url).query))
