// The page of a comparison, and pages in a narrow window.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { oclap, painted, record } from "./browser.js";
import { coreTest, open, pageTest, text, view } from "./suite.js";

function diffPage() {
  if (existsSync("diff.html")) return "diff.html";
  record("slower", "frames", { FAKE_SCRIPT: "blur=600000,sobel=150003,write=50000,read=70000" });
  oclap("diff", "--html", "diff.html", "frames.oclap", "slower.oclap");
  return "diff.html";
}

function views(page) {
  return Promise.all([view(page, 0), view(page, 1)]);
}

pageTest("a comparison shows the change", diffPage, async (page) => {
  assert.match(await text(page.locator("h1")), /from 11\.2 ms to 15\.2 ms, \+35\.6%/);
  const row = page.locator(".changes").last().locator("tbody tr").first();
  assert.match(await text(row), /^blur\s+20\s+8\.00 ms\s+12\.0 ms\s+\+4\.00 ms\s+\+50\.0%/);
});

pageTest("its timelines zoom and pan as one, also past the end of one", diffPage, async (page) => {
  const lanes = page.locator(".lanes");
  const opening = await views(page);
  const together = async () => {
    const [before, after] = await views(page);
    assert.equal(before.span, after.span);
    assert.ok(Math.abs(after.from - before.from - (opening[1].from - opening[0].from)) < 2);
    return before;
  };
  await page.getByLabel("Zoom in").first().click();
  assert.equal((await together()).span, opening[0].span / 2);
  await page.getByLabel("Zoom in").last().click();
  const near = await together();
  await lanes.last().press("a");
  assert.ok(Math.abs(near.from - (await together()).from - near.span / 6) < 2);
  await lanes.first().locator("canvas").dispatchEvent("wheel", { deltaX: 1e9 });
  const far = await together();
  assert.ok(far.from > near.from);

  await page.waitForFunction(
    (from) => location.hash.includes(`from=${from}&`),
    Math.round(far.from),
  );
  await page.reload();
  assert.ok(Math.abs((await together()).from - far.from) < 2);
});

/** The texts that reach beyond their section, or beyond a box that hides them. */
function cutOff(page) {
  return page.evaluate(() => {
    const cut = (each) =>
      (each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1) ||
      each.getBoundingClientRect().right > document.documentElement.clientWidth;
    const boxes = "main, section, .scroll, .listing, th, td, .name, .label, .toolbar, .tiles";
    return [...document.querySelectorAll(boxes)].filter(cut).map((each) => each.textContent);
  });
}

coreTest("nothing is cut off from 700 px up", diffPage, async (page) => {
  const fits = async () => {
    for (const width of [700, 1100, 1240, 1440]) {
      await page.setViewportSize({ width, height: 900 });
      await painted(page);
      assert.deepEqual(await cutOff(page), [], `at ${width} px`);
    }
  };
  await fits();
  for (const file of ["frames.html", "bursts.html"]) await open(file, fits);
});
