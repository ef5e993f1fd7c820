"""Signing in, and managing accounts and tokens."""

import re

from playwright.sync_api import expect

PASSWORD = "a long enough phrase"


def test_an_admin_makes_an_account_and_its_owner_signs_in_to_the_requested_page(site, visitor):
    def submit(button, **fields):
        for label, text in fields.items():
            page.get_by_label(label.replace("_", " ")).fill(text)
        page.get_by_role("button", name=button, exact=True).click()

    page = visitor
    site.add_adaptive_furnace()
    site.token("ingest")
    page.goto(site.sign_in_link("admin"))
    page.get_by_role("link", name="Users").click()
    page.get_by_role("button", name="Add user").click()
    submit("Add", user_name="shift-a", new_password=PASSWORD, repeat=PASSWORD)
    expect(page.get_by_role("region", name="Accounts")).to_contain_text("shift-aOperator")
    page.get_by_role("row").filter(has_text="shift-a").get_by_role("button", name="Role").click()
    page.get_by_role("dialog").get_by_label("Role").select_option("engineer")
    submit("Save")
    expect(page.get_by_role("region", name="Accounts")).to_contain_text("shift-aEngineer")
    page.get_by_role("button", name="Revoke").click()
    submit("Revoke")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)
    page.get_by_role("link", name="Audit trail").click()
    page.get_by_role("row").filter(has_text="shift-a").get_by_role("link", name="User added").click()
    expect(page.locator("tbody tr")).to_have_count(2)
    page.locator(".who").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()

    page.expected_errors.append("401")
    page.goto("/#/account")
    submit("Sign in", user_name="shift-a", password="not the phrase")
    expect(page.locator(".problem")).to_have_text("The name or the password is wrong.")
    submit("Sign in", password=PASSWORD)
    page.get_by_role("button", name="Change password").click()
    submit("Save", current_password=PASSWORD, new_password=f"{PASSWORD} too", repeat=f"{PASSWORD} too")
    expect(page.get_by_role("dialog", name="Password changed")).to_be_visible()


def test_a_wall_display_from_its_address(site, page_as):
    site.add_normal_furnace()
    page = page_as("admin")
    page.goto("/#/users")
    page.get_by_role("button", name="Add token").click()
    page.get_by_label("Purpose").fill("wall")
    page.keyboard.press("Enter")
    address = page.get_by_label("Address for a wall display").input_value()

    page.goto(f"{address}&lang=zh&theme=dark&next=/furnace/bf1/report")
    expect(page.locator("#banner h2")).to_have_text("正常")
    expect(page).to_have_url(re.compile("#/furnace/bf1/report$"))
    page.reload()
    expect(page.locator(".who")).to_have_text("wall")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator(".sheet")).to_contain_text(re.compile("2024-05-01 .*风量"))
    page.go_back()
    assert "token" not in page.url


def test_the_api_docs_work_offline_and_can_make_a_change(page):
    page.goto("/api/v1/docs")
    page.get_by_text("Sign Out", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table tbody .response-col_status")).to_have_text("204")
