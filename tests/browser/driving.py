"""Using the inbox as a person does: look, then press."""

from playwright.sync_api import expect


def shows(page, item_id):
    expect(page.locator("#item")).to_have_attribute("data-item", str(item_id))


def press(page, key):
    page.wait_for_function("() => 'ready' in document.querySelector('#main').dataset")
    page.keyboard.press(key)


def says(page, words, region="#notice"):
    expect(page.locator(region)).to_contain_text(words)


def tab_to(page, control):
    """Reaches a control with the Tab key alone."""
    target = control.element_handle()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("Tab never reached it")


def choose(page, name, role="button"):
    tab_to(page, page.get_by_role(role, name=name).first)
    with page.expect_navigation():
        page.keyboard.press("Enter")
