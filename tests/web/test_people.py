"""The People page, and each person's own."""

from playwright.sync_api import expect

from support.inbox import PHONE, button
from support.stack import unique


def test_an_admin_adds_someone_and_removes_them(site, signed_in, visit):
    page, name = signed_in("/people"), unique("ana")
    page.get_by_label("Name").fill(name)
    page.get_by_label("E-mail").fill(f"{name}@example.com")
    button(page, "Add and invite").click()
    hers = visit(page.locator(".notice pre").inner_text())
    button(hers, "Sign in").click()
    asked = site.ask(assignees=[name])

    page.get_by_role("link", name=name).click()
    page.get_by_text(f"Remove {name}…").click()
    button(page, "Remove").click()

    expect(page.get_by_role("status")).to_contain_text(f"{asked.question} is now for human")
    expect(page.get_by_label("Changes of access")).to_contain_text(f"Person removed: {name}")
    # Her open page leaves by itself, which would interrupt a navigation. This has her cookies.
    assert hers.request.get(site.url).url.startswith(f"{site.url}/signin")


def test_a_person_sets_their_particulars_and_signs_a_device_out(site, signed_in, latency):
    name = unique("ana")
    ana = site.colleague(name)
    lost, page = signed_in("/", ana), signed_in("/person", ana, **PHONE)
    page.get_by_label("E-mail").fill(f"{name}@example.com")
    page.get_by_label("Quiet from").fill("22:00")
    button(page, "Save").click()
    expect(page.locator(".notice.bad")).to_contain_text("24-hour clock")
    page.get_by_label("Quiet until").fill("07:00")
    page.get_by_label("Time zone").select_option("Europe/Berlin")

    button(page, "Save").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    page.get_by_label("Last day").fill("2099-01-31")
    button(page, "Start the cover").click()
    button(page, "Confirm").click()
    expect(page.get_by_role("status")).to_contain_text("in force")
    button(page, "Sign it out").click()

    expect(page.get_by_role("status")).to_contain_text("signed out")
    [stored] = [each for each in site.json("people", "list") if each["name"] == name]
    assert stored["email"] == f"{name}@example.com"
    assert stored["quiet_hours"] == {"start": "22:00", "end": "07:00", "timezone": "Europe/Berlin"}
    assert stored["cover"]["until"].startswith("2099-02-01T00:00:00")
    assert lost.request.get(site.url, max_redirects=0).status == 303
    for path in ("/people", "/person?name=human"):
        assert page.request.get(site.url + path).status == 403
