// A DynamoDB that denies, is down, is silent or throttles, and a plan that two hands hold.
import assert from 'node:assert/strict';
import { applyAll, button, cell, dialog, grid, itemDiff, meanwhile, open, see } from './browser.js';

const alert = (page) => page.getByRole('alert').filter({ visible: true });

export const trouble = {
  async listingIsDenied(page) {
    await open(page, 'Expression builder');
    await see(alert(page), 'ListTables');
    await page.getByLabel('Table or entity').fill('user');
    await see(page, 'Scan');
    await meanwhile('allow');
    await button(page, 'Try again').click();
    await alert(page).waitFor({ state: 'detached' });
    assert.equal(await page.getByLabel('Table or entity').inputValue(), 'user');
  },

  async outage(page, _faults, account) {
    await alert(page).waitFor();
    await see(page.getByRole('banner'), 'unknown');
    await open(page, 'Cost and advice');
    await button(page, 'Measure the tables').click();
    await alert(page).nth(1).waitFor();
    await open(page, 'Staging');
    await alert(page).waitFor();
    await button(page, 'Stage all repairs').waitFor();
    await meanwhile('recover');
    await open(page, 'Items');
    await cell(grid(page, 'Items'), 'USER#12').waitFor();
    await see(page.getByRole('banner'), account);
    await page.getByRole('alert', { includeHidden: true }).first().waitFor({ state: 'detached' });
  },

  async silence(page) {
    await page.getByRole('heading', { name: 'Overview' }).waitFor();
    await page.reload();
    await page.reload();
    await open(page, 'Cost and advice');
    await see(page, 'Recommended');
    await see(page, 'keeps retrying');
    await button(page, 'Cancel').click();
    await see(page, 'Cancelled.');
    await meanwhile('throttle');
    await open(page, 'Overview');
    await button(page, 'Run audit').click();
    await see(page, '1 stale');
    await see(page, 'slowing to');
  },

  async twoTabsOnOnePlan(page) {
    const other = await page.context().browser().newPage();
    await other.goto(page.url());
    for (const tab of [page, other]) await open(tab, 'Staging');
    await button(page, 'Apply…').click();
    await button(dialog(page), 'Apply 4 changes').waitFor();
    await cell(grid(other, 'Changes'), 'POST#b · META').click();
    await see(other.getByRole('region'), 'POST#b');
    await button(other, 'Reject item').click();
    await see(other, /^3 writes/);
    await button(dialog(page), 'Apply 4 changes').click();
    await see(alert(page), 'not the plan that was reviewed');
    await see(page, /^3 writes/);
    await button(page, 'Apply…').click();
    await page.getByRole('checkbox', { name: /^All or nothing/ }).check();
    await button(dialog(page), 'Apply 3 changes').click();
    await see(page, 'Applied: 3 writes');
  },

  async replyIsLost(page) {
    await open(page, 'Staging');
    await applyAll(page, '1 change may or may not have been written');
    assert.ok(await button(page, 'Apply…').isDisabled());
    await button(page, 'Show in Items').click();
    await cell(grid(page, 'Items'), '151').waitFor();
    await page.goBack();
    await button(page, 'Reject item').click();
    await page.getByRole('tab', { name: 'Rejected 1' }).waitFor();
  },

  async everythingIsSkipped(page) {
    await open(page, 'Staging');
    await applyAll(page, 'Nothing was written.');
    await see(page, '1 change was skipped');
    await meanwhile('look');
    const held = Promise.withResolvers();
    await page.route('**/api/stage', held.resolve, { times: 1 });
    await button(page, 'Retry as a new plan').click();
    const staging = await held.promise;
    assert.ok(await button(page, 'Apply…').isDisabled());
    await staging.continue();
    await page.getByRole('tab', { name: 'Pending 1' }).waitFor();
    await see(itemDiff(page), 'Theirs');
    await applyAll(page);
    await page.getByLabel('Plan', { exact: true }).selectOption('bio.plan');
    await button(page, 'Open retry-1.plan').waitFor();
  },
};
