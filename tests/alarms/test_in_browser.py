import pytest
from playwright.sync_api import expect

from tests.support.browser import opened
from tests.support.servers import wait_for


def zones(site, camera):
    return site.get(f"/api/cameras/{camera}/zones")["items"]


def place(page, x, y):
    frame = page.locator("zone-editor .screen").bounding_box()
    return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]


def save_zone(page):
    page.get_by_role("button", name="Save zone").click()
    expect(page.locator("#zone-form")).to_be_hidden()


def flat(corners):
    return [value for corner in corners for value in corner]


def test_from_an_upload_to_a_dismissed_alarm(page, site, left_bag):
    camera = site.add_camera("Concourse")
    colleague = page.context.new_page()
    colleague.goto(f"/cameras/{camera}/alarms/?state=any")
    expect(colleague.locator("#queue")).to_contain_text("No alarm matches")

    page.goto(f"/cameras/{camera}/")
    page.locator("footage-drop input").set_input_files(left_bag)
    page.locator("#file-alarms").get_by_role("link", name="Left object").click()
    expect(page.get_by_role("img", name="Their path")).to_be_visible()
    expect(page.locator(".evidence .caption")).to_have_text(["Before", "After"])
    video = page.locator("#clip video")
    wait_for(lambda: video.evaluate("video => video.readyState") >= 2)
    video.evaluate("video => { video.pause(); video.currentTime = 20 }")
    wait_for(lambda: video.evaluate("video => !video.seeking && video.currentTime") == 20)

    page.keyboard.press("d")
    page.keyboard.type("Its owner came back")
    page.keyboard.press("Enter")
    expect(colleague.locator("#history")).to_contain_text("Dismissed by admin")
    expect(colleague.locator("#history q")).to_have_text("Its owner came back")
    expect(colleague.locator("#queue .badge")).to_have_text("Dismissed")
    assert [(it["kind"], it["state"]) for it in site.get("/api/alarms", camera=camera)["items"]] == [
        ("abandoned", "dismissed")
    ]


def test_alarms_are_reviewed_by_key_singly_and_in_bulk_and_settings_are_previewed(page, site, walk):
    camera = site.add_camera()
    for x in 0.1, 0.3, 0.5, 0.7:
        strip = {
            "kind": "intrusion",
            "name": "Strip",
            "wait": 0.3,
            "polygon": [[x, 0], [x + 0.15, 0], [x + 0.15, 1], [x, 1]],
        }
        site.api.post(f"/api/cameras/{camera}/zones", json=strip).raise_for_status()
    site.analysed(site.upload(camera, walk))
    ids = [alarm["id"] for alarm in site.get("/api/alarms", camera=camera)["items"]]

    page.goto(f"/cameras/{camera}/alarms/")
    expect(page.locator(f"[data-shown='{ids[0]}']")).to_be_visible()
    page.keyboard.press("c")
    expect(page.locator("#queue")).to_contain_text("3 alarms to review")
    expect(page.locator(f"[data-shown='{ids[1]}']")).to_be_visible()
    wait_for(lambda: not page.locator("review-desk").evaluate("desk => desk.paused"))
    for key in "xjjxa":
        page.keyboard.press(key)
    expect(page.locator("#toasts")).to_contain_text("2 alarms acknowledged")
    states = [site.get(f"/api/alarms/{id}")["state"] for id in ids]
    assert states == ["confirmed", "acknowledged", "new", "acknowledged"]

    page.get_by_label("State").select_option("new")
    expect(page.locator("#queue li")).to_have_count(1)

    held = []  # an answer that is overtaken by a colleague's review must not be the last word
    page.route("**/alarms/queue?*", lambda route: held.append((route, route.fetch())), times=1)
    for action in "reopen", "dismiss":
        site.api.post(f"/api/alarms/{ids[0]}/reviews", json={"action": action}).raise_for_status()
        wait_for(lambda: page.title() and held)
    site.api.post(f"/api/alarms/{ids[2]}/reviews", json={"action": "confirm"}).raise_for_status()
    expect(page.locator("#queue li")).to_have_count(0)
    held[0][0].fulfill(response=held[0][1])
    page.wait_for_timeout(200)
    assert page.locator("#queue li").count() == 0

    page.get_by_role("link", name="Set-up").click()
    page.get_by_role("link", name="Tuning").click()
    page.get_by_label("Smallest object").fill("10")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("[data-side=saved]")).to_contain_text("1 track · 4 alarms")
    expect(page.locator("[data-side=trial]")).to_contain_text("0 tracks · 0 alarms")
    page.get_by_role("button", name="Mask").click()
    expect(page.locator(".sides [layer=mask] canvas")).to_have_count(2)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Analyse again")).to_be_visible()


@pytest.fixture
def queue(site, walk):
    """A camera with 54 alarms, which is more than a page, and their ids in the desk's order."""
    camera = site.add_camera()
    for n in range(27):
        x = 0.2 + n / 50
        strip = {
            "kind": "intrusion",
            "name": "Strip",
            "wait": 0.3,
            "polygon": [[x, 0], [x + 0.15, 0], [x + 0.15, 1], [x, 1]],
        }
        site.api.post(f"/api/cameras/{camera}/zones", json=strip).raise_for_status()
    for hour in "08", "09":
        site.analysed(site.upload(camera, walk, f"20260301{hour}0000.mp4"))
    return camera, [alarm["id"] for alarm in site.get("/api/alarms", camera=camera)["items"]]


def test_the_desk_acts_on_what_the_user_saw_and_keeps_its_place(page, site, queue):
    def shows(n):
        expect(page.locator(f"[data-shown='{ids[n]}']")).to_be_visible()
        page.wait_for_function("() => !document.querySelector('review-desk').paused")
        assert f"/alarms/{ids[n]}/" in page.url

    def history(n):
        return [(it["action"], it["note"]) for it in site.get(f"/api/alarms/{ids[n]}")["reviews"]]

    camera, ids = queue
    page.goto(f"/cameras/{camera}/alarms/")
    shows(0)
    page.locator("#panel").get_by_role("button", name="Confirm", exact=True).dblclick()
    shows(1)
    page.keyboard.press("u")
    shows(0)
    assert (history(0), history(1)) == ([("confirm", ""), ("undo", "")], [])

    held = []  # keys that come during a save
    page.route("**/reviews", lambda route: held.append(route), times=1)
    page.keyboard.type("cdmA rucksack\n")
    wait_for(lambda: page.title() and held)
    held[0].continue_()
    expect(page.locator("#noting")).to_be_hidden()
    shows(1)
    assert (history(0)[2:], history(1)) == ([("confirm", ""), ("note", "A rucksack")], [])

    page.keyboard.type("dThe cleaner")
    site.api.post(f"/api/alarms/{ids[1]}/reviews", json={"action": "confirm"}).raise_for_status()
    page.keyboard.press("Enter")
    expect(page.locator("#noting [role=alert]")).to_contain_text("Confirmed by tests")
    expect(page.locator("#noting input")).to_have_value("The cleaner")
    assert "409" in page.errors.pop()
    page.locator("#noting").get_by_role("button", name="Cancel").click()
    expect(page.locator(f"#alarm-{ids[1]}")).to_be_hidden()
    page.keyboard.press("j")
    shows(2)

    page.get_by_label("State").focus()
    page.get_by_label("State").select_option("new")
    page.wait_for_url("**state=new*")
    page.keyboard.press("j")
    shows(3)
    page.locator(f"#alarm-{ids[51]}").click()
    page.keyboard.press("j")
    shows(52)
    page.reload()
    shows(52)
    page.keyboard.press("k")
    shows(51)


def test_a_colleagues_zone_or_setting_is_not_overwritten_in_silence(page, site):
    camera = site.add_camera()
    settings, yard = (
        f"/api/cameras/{camera}/settings",
        {"kind": "intrusion", "polygon": [[0, 0], [1, 0], [1, 1]]},
    )
    zone = site.api.post(f"/api/cameras/{camera}/zones", json=yard | {"name": "Yard"}).json()["id"]
    page.goto(f"/cameras/{camera}/zones/")
    page.get_by_role("button", name="Yard").click()
    site.api.put(f"/api/zones/{zone}", json=yard | {"name": "Lawn"}).raise_for_status()
    page.get_by_role("button", name="Save zone").click()
    expect(page.locator("#zone-form [role=alert]")).to_contain_text("Lawn")
    save_zone(page)
    assert zones(site, camera)[0]["name"] == "Yard"

    page.goto(f"/cameras/{camera}/tuning/")
    site.api.patch(settings, json={"static_after": 12, "analysis_rate": 5}).raise_for_status()
    page.locator("[name=static_after]").fill("20")
    for answer in "to 12 in the meantime", "are saved":
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#toasts")).to_contain_text(answer)
    assert site.get(settings).items() > {("static_after", 20), ("analysis_rate", 5)}
    assert ["409" in error for error in page.errors] == [True, True]
    page.errors.clear()


def test_a_zone_is_drawn_with_the_mouse_and_changed_by_keyboard(page, site):
    camera, corners = site.add_camera(), [(0.2, 0.2), (0.6, 0.2), (0.4, 0.7)]
    page.goto(f"/cameras/{camera}/zones/")
    page.get_by_role("button", name="New zone").click()
    for corner in [*corners, corners[0]]:
        page.mouse.click(*place(page, *corner))
    page.get_by_role("button", name="Add hours").click()
    page.get_by_text("Sun", exact=True).click()
    save_zone(page)
    (zone,) = zones(site, camera)
    assert flat(zone["polygon"]) == pytest.approx(flat(corners), abs=0.005)
    assert zone["schedule"] == [[day, 1080, 360] for day in range(6)]

    page.get_by_role("button", name="Intrusion zone 1").press("Enter")
    for key in "+", "Shift+ArrowUp", "Tab", "Delete":
        page.keyboard.press(key)
    save_zone(page)
    (changed,) = zones(site, camera)
    assert flat(changed["polygon"]) == pytest.approx([0.2, 0.2, 0.4, 0.15, 0.4, 0.7], abs=0.005)
    assert changed["schedule"] == zone["schedule"]


def test_the_zone_offered_for_a_vehicle_is_reshaped_by_touch(browser, site, admin_session):
    camera = site.add_camera()
    with opened(browser, site, storage_state=admin_session, has_touch=True) as page:
        page.goto(f"/cameras/{camera}/zones/?no_parking=0.4,0.4,0.25,0.25")
        expect(page.get_by_label("Kind")).to_have_value("no_parking")
        screen = page.context.new_cdp_session(page)
        for step, spots in (
            ("Start", [(0.35, 0.35)]),
            ("Move", [(0.25, 0.3)]),
            ("Move", [(0.1, 0.2)]),
            ("End", []),
        ):
            fingers = [dict(zip("xy", place(page, *spot), strict=True)) for spot in spots]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{step}", "touchPoints": fingers})
        save_zone(page)
    expected = [0.1, 0.2, 0.7, 0.35, 0.7, 0.7, 0.35, 0.7]
    assert flat(zones(site, camera)[0]["polygon"]) == pytest.approx(expected, abs=0.005)
