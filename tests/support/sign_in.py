"""Signs in over HTTP and in a browser, for tests and benchmarks."""


def submit_sign_in_link(session, link):
    """Open `link` with the `requests` session, submit its form, and return the final response."""
    session.get(link).raise_for_status()
    form = {"csrfmiddlewaretoken": session.cookies["csrftoken"]}
    return session.post(link, form, headers={"Referer": link})


def sign_in_browser(page, link):
    """Open `link` in the Playwright `page`, click its button, and wait for the next page."""
    page.goto(link)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/sign-in/" not in url)


def submit_password(session, site_url, username, password):
    """Submit the sign-in form with the `requests` session, and return the status code."""
    url = f"{site_url}/sign-in/"
    session.get(url).raise_for_status()
    form = {"username": username, "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    return session.post(url, form, headers={"Origin": site_url}, allow_redirects=False).status_code
