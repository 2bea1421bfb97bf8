// The browser's side of bench/ui.py:  node measure.js plan|sql ADDRESS
import { button, grid, open, query, visit } from '../tests/browser.js';

const [what, address] = process.argv.slice(2);
const label = what === 'plan' ? 'Changes' : 'Result';

/** Resolves, in the page's own time, once every row in view has been painted with its data. */
const painted = (page) =>
  page.evaluate(async (label) => {
    const frame = () => new Promise(requestAnimationFrame);
    for (;;) {
      const rows = document.querySelector(`.grid[aria-label="${label}"]`);
      const ready = rows?.querySelectorAll('.value').length >= 8 && !rows.querySelector('.skeleton');
      await frame();
      if (ready) return performance.now();
    }
  }, label);

/** Scrolls by a distance in each of 300 frames, and gives the time between frames, sorted. */
const scroll = (page, pixels) =>
  grid(page, label).evaluate(async (rows, pixels) => {
    const scroller = [...rows.querySelectorAll('div')].find(
      (each) => each.scrollHeight > 100_000 && /auto|scroll/.test(getComputedStyle(each).overflowY),
    );
    const times = [];
    let before = await new Promise(requestAnimationFrame);
    while (times.length < 300) {
      scroller.scrollTop += pixels;
      const now = await new Promise(requestAnimationFrame);
      times.push(now - before);
      before = now;
    }
    return times.sort((a, b) => a - b);
  }, pixels);

const now = (page) => page.evaluate(() => performance.now());

await visit(address, async (page) => {
  await button(page, 'Run audit').waitFor();
  // The page's own processor time, which other work on the machine does not stretch.
  const tools = await page.context().newCDPSession(page);
  await tools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busy = async () =>
    (await tools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000;

  let ready;
  if (what === 'plan') {
    ready = await now(page);
    await open(page, 'Staging');
  } else {
    await open(page, 'SQL');
    const answered = page.waitForResponse(async (response) => (await response.text()).includes('"row_count"'));
    await query(page, 'SELECT * FROM blog');
    await answered;
    ready = await page.evaluate(
      () =>
        performance.getEntriesByType('resource').findLast(({ name }) => /\/api\/(sql|task)$/.test(name)).responseEnd,
    );
  }
  const firstScreen = (await painted(page)) - ready;
  const busyBefore = await busy();
  const frames = await scroll(page, 60);
  const busyPerFrame = ((await busy()) - busyBefore) / frames.length;

  await painted(page);
  await grid(page, label).getByRole('gridcell').nth(60).click();
  const jumped = await now(page);
  await page.keyboard.press('End');
  const count = await grid(page, label).getByRole('grid').getAttribute('aria-rowcount');
  await grid(page, label).locator(`[aria-rowindex="${count}"] .value`).first().waitFor();
  const lastScreen = (await painted(page)) - jumped;
  console.log(
    JSON.stringify({ rows: count - 1, firstScreen, lastScreen, busyPerFrame, median: frames[150], p95: frames[285] }),
  );
});
