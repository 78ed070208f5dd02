"""Walks each user's day through the console, and fails on a script error or a request that leaves the server."""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pypdfium2
from common import DATA, Tailboard
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

PASSWORD = "correct horse battery"
MARKUP = "<img src=x onerror=alert(1)></text><script>alert(2)</script>"
REPORT = f"事故经过：𠮷𠮷站检修{MARKUP}。\n直接原因：作业人员未验电即开始工作，导致触电。现场照明不足。"
LONG_TICKET = (
    "220kV母差保护更换；110kV 2号主变保护定检，主变不停电；10kV线路带电接火；35kV电缆头制作；500kV铁塔组立；保护消缺"
)
PAGES = """/ /?text=220kV母差保护更换 /plan /ask?q=哪个供电局违章率最高 /briefings /overrulings /profile /bulletin
    /inspect?day=2027-01-04
    /accidents /review /imports /taxonomy /explore?node=term:ct-circuit /query /query/schema /accounts"""


class Office:
    """One server, and the browsers of the people who use it."""

    def __init__(self, browser: Browser, url: str, folder: Path) -> None:
        self.browser, self.url, self.folder = browser, url, folder
        self.faults: list[str] = []

    def sign_in(self, link: str) -> Page:
        page = self.browser.new_context(base_url=self.url, viewport={"width": 1440, "height": 900}).new_page()
        own = (f"{self.url}/", f"blob:{self.url}/", "data:")
        page.on("request", lambda sent: None if sent.url.startswith(own) else self.faults.append(f"left: {sent.url}"))
        page.on("pageerror", lambda error: self.faults.append(f"script error: {error}"))
        # The browser reports a breach of the content security policy and a failed request here.
        page.on("console", lambda line: self.faults.append(line.text) if line.type == "error" else None)
        page.on("dialog", lambda box: box.accept() if box.type == "confirm" else self.faults.append(box.message))
        page.goto(link)
        for field in ("new", "again"):
            page.fill(f"[name={field}]", PASSWORD)
        press(page, "保存")
        page.wait_for_url(f"{self.url}/")
        return page

    def invite(self, admin: Page, name: str, role: str) -> Page:
        admin.goto("/accounts")
        form = admin.locator("form", has=admin.locator("[value=create]"))
        form.locator("[name=name]").fill(name)
        form.locator("select").select_option(role)
        press(form, "创建账号")
        return self.sign_in(admin.locator(".secret").inner_text())

    def download(self, page: Page, name: str) -> Path:
        with page.expect_download() as started:
            page.locator("a, button").get_by_text(name, exact=True).filter(visible=True).click()
        path: Path = self.folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def file(self, name: str, text: str, encoding: str = "utf-8") -> Path:
        (self.folder / name).write_text(text, encoding=encoding)
        return self.folder / name


def press(within: Page | Locator, name: str) -> None:
    """Presses a button once its page has its scripts."""
    button = within.get_by_role("button", name=name, exact=True).first
    button.wait_for()
    button.page.wait_for_load_state()
    button.click()


def brief(page: Page, job: str) -> None:
    page.goto("/")
    page.fill("#text", job)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".job")).to_have_text(job)
    page.wait_for_load_state()


def printed(page: Page) -> list[str]:
    """The text of each sheet of paper."""
    page.wait_for_load_state()
    paper = pypdfium2.PdfDocument(page.pdf(prefer_css_page_size=True))
    return [sheet.get_textpage().get_text_range() for sheet in paper]


def overrule(form: Locator, level: str, reason: str) -> None:
    form.locator("[name=level]").select_option(level)
    form.locator("[name=reason]").fill(reason)
    press(form, "改级")


def preview(page: Page, kind: str, file: Path) -> Locator:
    """Previews a file on the import page, and gives the place where the outcome is shown."""
    page.select_option("[name=kind]", kind)
    page.set_input_files("[name=file]", file)
    press(page, "预览")
    return page.locator("#outcome")


def preview_records(page: Page, kind: str, file: Path) -> Locator:
    page.goto("/imports")
    page.get_by_text("读取方式").click()
    page.check("[name=no_models]")
    return preview(page, kind, file)


def planner(office: Office, page: Page, second: Page) -> None:
    page.get_by_role("link", name="工作计划").click()
    page.set_input_files("[name=file]", DATA / "demo/plan.csv")
    press(page, "定级")
    rows = page.locator(".plan tbody tr")
    expect(rows.first).to_contain_text("无法定级")
    plan = "作业内容,变电站,计划日期,作业风险等级\n" + "".join(
        f"220kV母差保护更换,{station},1月10日,{level}\n" for station, level in [("甲站", "I"), ("乙站", "V")]
    )
    page.goto("/plan")
    page.set_input_files("[name=file]", office.file("周计划.csv", plan))
    press(page, "定级")
    expect(rows.first).to_contain_text("乙站")
    page.locator(".plan").get_by_role("link", name="行", exact=True).click()
    expect(rows.first).to_contain_text("甲站")
    rows.first.locator("summary").click()
    overrule(rows.first, "V", "只更换面板")
    expect(rows.first).to_contain_text("待第二人确认")
    expect(rows.first).to_contain_text("甲站")
    second.goto(page.url)
    press(second, "确认")
    expect(second.locator(".in-force .level")).to_have_text(["V", "II"])
    sheet = list(openpyxl.load_workbook(office.download(page, "下载 Excel")).worksheets[0].values)
    assert sorted(str(row[1]) for row in sheet[1:]) == ["II", "V"] and "已生效" in str(sheet)

    rows.last.get_by_role("link", name="220kV母差保护更换").click()
    overrule(page.locator("#overrule"), "I", "夜间作业")
    expect(page.locator(".grade > b")).to_have_text("I")
    # A slow link: the second click comes before the first has its answer.
    page.evaluate("""async () => {
        const form = document.querySelector("form[action='/briefings']");
        await fetch("/briefings", { method: "POST", body: new URLSearchParams(new FormData(form)) });
    }""")
    press(page, "签发")
    expect(page.locator(".masthead")).to_contain_text("签发编号")
    expect(page.locator(".verdict")).to_contain_text("夜间作业")
    expect(page.locator(".history li", has_text="签发交底")).to_have_count(1)
    page.fill("#void [name=reason]", "改期")
    press(page, "作废")
    expect(page.locator(".voided")).to_contain_text("改期")


def typing_is_kept(office: Office, page: Page) -> None:
    brief(page, "110kV母差保护更换")
    page.fill("#text", "220kV母差保护更换")
    press(page, "签发")
    expect(page.get_by_role("alert")).to_contain_text("作业内容已经改动")
    expect(page.locator(".job")).to_have_text("220kV母差保护更换")

    brief(page, "主变检修")
    reason = page.locator("#overrule [name=reason]")
    reason.fill("写了一半")
    page.get_by_role("link", name="工作计划").click()
    page.wait_for_url("**/plan")
    page.go_back()
    expect(reason).to_have_value("写了一半")
    for language, tag in [("English", "en"), ("中文", "zh-CN")]:
        press(page, language)
        expect(page.locator("html")).to_have_attribute("lang", tag)
        expect(reason).to_have_value("写了一半")
    page.context.clear_cookies()
    overrule(page.locator("#overrule"), "I", "会话已过期")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.emulate_media(color_scheme="light")
    page.fill("[name=name]", "调度员")
    page.fill("[name=password]", PASSWORD)
    press(page, "登录")
    expect(reason).to_have_value("会话已过期")

    page.goto("/query")
    page.fill("[name=text]", "ASK { ?s ?p ?o }")
    for dialect in ("Cypher", "SPARQL"):
        page.locator(".tabs").get_by_role("link", name=dialect).click()
        page.wait_for_url(f"{office.url}/query?lang={dialect.lower()}")
    expect(page.locator("[name=text]")).to_have_value("ASK { ?s ?p ?o }")


def dispatcher(page: Page) -> None:
    brief(page, "110kV 2号主变保护定检，主变不停电")
    expect(page.locator(".grade > b")).to_have_text("III")
    expect(page.locator(".watch ol > li")).to_have_count(5)
    expect(page.locator(".masthead")).to_contain_text("示例数据")
    quote = page.locator(".lines .quote").first
    quote.click()
    expect(page.locator("#drawer mark")).to_have_text(quote.locator("q").inner_text())
    page.keyboard.press("Escape")
    page.get_by_text("更正或补充").click()
    page.fill(".correct [name=mode]", "停电")
    press(page, "重新定级")
    expect(page.locator(".facts")).to_contain_text("已更正")
    read = page.locator(".verdict").inner_text()
    press(page, "签发")
    expect(page.locator(".masthead")).to_contain_text("签发编号")
    assert page.locator(".verdict").inner_text() == read
    assert len(printed(page)) == 1
    overrule(page.locator("#overrule"), "II", "夜间作业")
    expect(page.locator(".overruled")).to_contain_text("夜间作业")

    brief(page, LONG_TICKET)
    (sheet_of_paper,) = printed(page)
    assert "交底人" in sheet_of_paper
    # Too long for an address, so it is posted.
    brief(page, f"{'𠮷' * 520}{MARKUP}，220kV母差保护更换")
    expect(page.locator(".job mark", has_text="220kV")).to_have_text("220kV")

    page.goto("/ask")
    page.fill("[name=q]", "10kV带电作业最常见的违章是什么？")
    page.keyboard.press("Enter")
    expect(page.locator(".results tbody tr").first).to_be_visible()
    page.goto("/ask?q=明天食堂吃什么")
    expect(page.locator(".answer")).to_contain_text("最接近的问题")


def analyst(office: Office, page: Page) -> None:
    ledger = (
        "检查日期,供电局,违章描述\n2026-05-06,北岭供电局,作业人员未戴安全帽\n2026-05-07,北岭供电局,多出,两格,的行\n"
    )
    outcome = preview_records(page, "violation", office.file("台账.csv", ledger, "gbk"))
    expect(outcome.locator(".figures dd")).to_have_text(["1", "0", "0", "1"])
    assert openpyxl.load_workbook(office.download(page, "下载被拒的行")).worksheets[0].max_row == 2
    press(outcome, "确认导入")
    latest = page.locator("#history tbody tr").first
    expect(latest).to_contain_text("台账.csv")
    press(latest, "撤销")
    expect(page.get_by_role("status")).to_contain_text("移除 1 条")

    reports = office.file("事故.csv", f'事故名称,事故日期,事故报告\n{MARKUP},2099-01-01,"{REPORT}"\n')
    press(preview_records(page, "accident", reports), "确认导入")
    expect(latest).to_contain_text("事故.csv")
    page.goto("/accidents")
    page.fill("textarea[name=text]", REPORT)
    page.check("[name=no_models]")
    press(page, "分析")
    expect(page.locator(".lead")).to_contain_text("未保存")
    expect(page.locator("[data-report]")).to_have_text(REPORT)
    expect(page.locator(".leaf q").first).to_contain_text("验电")
    expect(page.locator("main form[method=post]")).to_have_count(0)
    page.goto("/accidents")
    page.get_by_role("link", name=MARKUP).click()
    press(page.locator(".leaf").first, "确认")
    expect(page.locator(".leaf").first).to_contain_text("已确认")
    page.evaluate("""() => {
        const text = document.querySelector("[data-report]").firstChild;
        const start = text.data.indexOf("站检修");
        getSelection().setBaseAndExtent(text, start, text, start + 3);
    }""")
    expect(page.locator("[data-evidence]")).to_have_value("7-10")
    page.fill(".add [name=cause]", page.locator("#leaves option").last.get_attribute("value") or "")
    press(page, "补充")
    added = page.locator(".leaf", has=page.get_by_text("站检修", exact=True))
    expect(added).to_contain_text("已确认")
    assert "站检修" in "".join(ElementTree.parse(office.download(page, "存为 SVG")).getroot().itertext())
    press(added, "否决")
    expect(added).to_have_count(0)
    # A double click's second press comes after the page has changed, and lands on the next cause.
    standing = page.locator(".leaf").count()
    page.locator(".leaf [value=rejected]").first.dispatch_event("click", {"detail": 2})
    page.get_by_text("已否决的致因").click()
    press(page, "恢复")
    expect(added).to_contain_text("已确认")
    expect(page.locator(".leaf")).to_have_count(standing + 1)

    page.goto("/review?kind=cause")
    waiting = int(page.locator(".tabs [aria-current] span").inner_text())
    for key in "ajr":
        page.keyboard.press(key)
    expect(page.locator(".decided .outcome")).to_have_text(["✓ 已确认", "✕ 已否决"])
    press(page, "下一批")
    expect(page.locator(".decided")).to_have_count(0)
    expect(page.locator(".tabs [aria-current] span")).to_have_text(str(waiting - 2))

    page.goto("/profile")
    expect(page.locator(".interval").first).to_be_visible()
    figure = page.locator(".wordy a").first
    figure.click()
    expect(page.locator("#drawer h1")).to_contain_text(f"{figure.inner_text()} 条记录")
    page.goto("/bulletin")
    assert "反违章月度通报" in printed(page)[0]
    assert openpyxl.load_workbook(office.download(page, "导出 Excel")).sheetnames


def knowledge_engineer(office: Office, page: Page) -> None:
    page.goto("/taxonomy")
    page.fill("[name=q]", "验电")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{office.url}/taxonomy?part=causes&q=%E9%AA%8C%E7%94%B5")
    page.locator(".entries a", has_text="验电").first.click()
    expect(page.locator("#drawer")).to_contain_text("提示语")

    page.goto("/explore?q=流变")
    page.get_by_role("link", name="电流互感器", exact=True).first.click()
    picture = page.locator(".picture > svg")
    press(page, "全图")
    picture.locator(".node:not([data-expanded])").first.click()
    expect(picture.locator("[data-expanded]")).to_have_count(2)
    press(page, "全图")
    views = {picture.get_attribute("viewBox")}
    press(page, "放大")
    views.add(picture.get_attribute("viewBox"))
    picture.drag_to(picture, source_position={"x": 200, "y": 200}, target_position={"x": 120, "y": 150})
    views.add(picture.get_attribute("viewBox"))
    assert len(views) == 3
    expect(picture.locator("[data-expanded]")).to_have_count(2)


def knowledge_import(office: Office, page: Page) -> None:
    page.goto("/imports")
    page.select_option("[name=kind]", "terms")
    expect(page.locator("[name=scale]")).to_be_hidden()
    terms = office.download(page, "下载现有的表，修改后再导入")
    assert "电流互感器" in [row[0] for row in openpyxl.load_workbook(terms).worksheets[0].values]
    rules = office.file("定级表.csv", f"作业内容,风险等级\n220kV母差保护更换,I\n主变检修,{MARKUP}\n")
    outcome = preview(page, "rules", rules)
    expect(outcome.locator(".readings tbody tr")).to_contain_text(["→ I"])
    expect(outcome).to_contain_text(f"{MARKUP} 不是 I, II, III, IV, V 中的等级")
    press(outcome, "确认导入")
    latest = page.locator("#history tbody tr").first
    expect(latest).to_contain_text("定级表.csv")
    press(latest, "撤销")
    expect(latest).to_contain_text("已撤销")


def developer(office: Office, page: Page) -> None:
    for language in ("graphql", "cypher", "sparql"):
        page.goto(f"/query?lang={language}")
        page.get_by_text("模式参考").click()
        expect(page.locator("#drawer")).to_contain_text("type Query" if language == "graphql" else "tb:Accident")
        page.keyboard.press("Escape")
        press(page, "运行")
        expect(page.locator(".results tbody tr").first).to_be_visible()
    rows = page.locator(".results tbody tr").count()
    assert len(office.download(page, "CSV").read_text(encoding="utf-8-sig").splitlines()) == rows + 1
    press(page, "图")
    expect(page.locator(".picture [data-from]").first).to_be_attached()
    page.goto("/query?saved=narrower-terms")
    press(page, "运行")
    expect(page.locator(".results")).to_contain_text("电流互感器")

    # A reader is offered nothing that changes the workspace.
    for path in ("/?text=220kV母差保护更换", "/review", "/imports"):
        page.goto(path)
        expect(page.locator("main form[method=post]:not([action='/sheet'])")).to_have_count(0)


def every_page_fits_a_phone_in_english(page: Page) -> None:
    page.set_viewport_size({"width": 375, "height": 720})
    press(page, "English")
    expect(page.locator("html")).to_have_attribute("lang", "en")
    for path in PAGES.split():
        page.goto(path)
        expect(page.locator("main h1").first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, f"{path} is wider than a phone"
        unnamed = "[...document.querySelectorAll('input:not([type=hidden]), select, textarea')]"
        unnamed += ".filter(field => !field.labels.length && !field.ariaLabel).map(field => field.name)"
        assert page.evaluate(unnamed) == [], f"{path} has fields without a label"
    page.goto("/ask?question=severe-planned-jobs&p.level=III")
    level = page.locator(".results tbody td").first.bounding_box()
    assert level and level["x"] + level["width"] <= 375, "a plan's level is off a phone's screen"
    page.goto("/query")
    press(page, "Run")
    expect(page.locator(".results tbody tr").first).to_be_in_viewport()


@contextmanager
def demo(binary: str, folder: Path) -> Iterator[dict[str, str]]:
    """A server of a new demo: its address, and the first admin's link."""
    tailboard = Tailboard(binary, folder / "demo")
    tailboard.run("demo", "--no-serve", "--no-models")
    with subprocess.Popen(tailboard.command("serve", "--port", 0, "--log", "warn"), stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline() if server.stdout else "")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    binary, start = parser.parse_args().binary, time.monotonic()
    expect.set_options(timeout=30_000)
    with tempfile.TemporaryDirectory() as folder, demo(binary, Path(folder)) as served, sync_playwright() as driver:
        office = Office(driver.chromium.launch(executable_path=shutil.which("chromium")), served["url"], Path(folder))
        admin = office.sign_in(served["sign_in_link"])
        editor, reader = office.invite(admin, "调度员", "editor"), office.invite(admin, "developer", "reader")
        planner(office, editor, admin)
        dispatcher(editor)
        typing_is_kept(office, editor)
        analyst(office, editor)
        knowledge_engineer(office, editor)
        developer(office, reader)
        every_page_fits_a_phone_in_english(admin)
        # Last, as a change of the ontology makes the server build its indexes again.
        knowledge_import(office, editor)
    assert not office.faults, "\n".join(office.faults)
    print(f"Each user's day passed in Chromium in {time.monotonic() - start:.0f} s.")


if __name__ == "__main__":
    main()
