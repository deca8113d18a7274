"""Writes the README's animation with the app's own GIF download."""

from pathlib import Path

from benchmarks import harness

EXAMPLE = "/?format=2&data.kind=spiral"
TARGET = Path(__file__).parents[1] / "docs" / "sampling.gif"


def download(tab, choice):
    """Choose from the first chart's download menu."""
    tab.locator(".lab-download").first.click()
    with tab.expect_download(timeout=120_000) as started:
        tab.get_by_role("button", name=choice, exact=True).click()
    return started.value


def main():
    with harness.server() as (url, _), harness.browser() as chrome:
        tab = harness.new_tab(chrome)
        tab.goto(url + EXAMPLE)
        harness.settle(tab)
        download(tab, "Whole figure as GIF").save_as(TARGET)
    print(f"{TARGET}: {TARGET.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
