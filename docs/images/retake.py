"""Retakes the manual's pictures from a new demo, in Chromium with the Noto CJK fonts.

pip install playwright pillow
PYTHONPATH=benches python docs/images/retake.py target/release/tailboard
"""

import argparse
import io
import shutil
import tempfile
from pathlib import Path

from common import Tailboard
from PIL import Image
from playwright.sync_api import Page, sync_playwright

WIDTH = 1200
TICKET = """工作任务：10kV松风线7号杆停电更换横担
应断开的开关：拉开3号杆分段开关并挂牌
应装接地线：无
其他安全措施：上杆系安全带"""
LEDGER = """检查日期,供电局,施工单位,违章描述,违章性质,记分
2026-12-28,青岚供电局,甲木电力,监护人赵长贵离开现场，无人监护,严重违章,12
2026-12-29,云岫供电局,本单位,梯子无人扶持,一般违章,2
"""


def take(page: Page, name: str, height: int = 800) -> None:
    """Saves the window with a palette, which makes the file a third of the size."""
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.wait_for_load_state("networkidle")
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    paletted = picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    paletted.save(Path(__file__).with_name(f"{name}.png"), optimize=True)


def press(page: Page, name: str) -> None:
    page.wait_for_load_state()
    page.get_by_role("button", name=name, exact=True).first.click()


def take_all(page: Page, folder: Path) -> None:
    page.goto("/?text=220kV母差保护更换")
    take(page, "briefing", 900)

    page.goto("/imports")
    (folder / "十二月违章台账.csv").write_text(LEDGER, encoding="utf-8")
    page.set_input_files("[name=file]", folder / "十二月违章台账.csv")
    press(page, "预览")
    page.locator("#outcome .figures").wait_for()
    take(page, "import")

    page.goto("/plan")
    page.locator("table a").first.click()
    page.locator(".plan tbody tr").first.wait_for()
    take(page, "plan")

    page.goto("/check")
    page.locator("main textarea").fill(TICKET)
    press(page, "核对")
    page.get_by_text("缺少的措施").first.wait_for()
    take(page, "check", 920)

    page.goto("/accidents")
    page.locator("h3 a").first.click()
    page.locator(".leaf").first.wait_for()
    take(page, "accident")

    for name, address in [
        ("ask", "/ask?q=2026年各供电局有多少条严重违章"),
        ("profile", "/profile"),
        ("bulletin", "/bulletin"),
        ("inspect", "/inspect?day=2027-01-04"),
    ]:
        page.goto(address)
        take(page, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    binary = parser.parse_args().binary
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        tailboard = Tailboard(binary, Path(scratch, "demo"))
        tailboard.run("demo", "--no-serve")
        tailboard.run("account", "create", "安监专责", "--role", "editor")
        token = tailboard.run("token", "create", "--role", "editor", "--account", "安监专责").result["token"]
        with tailboard.serve() as server:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            signed_in = {"Authorization": f"Bearer {token}"}
            context = browser.new_context(base_url=server.url, extra_http_headers=signed_in)
            take_all(context.new_page(), Path(scratch))


if __name__ == "__main__":
    main()
