// Browses, sorts and edits in Adminer, and prints what the pages show.
// Arguments: the hub's host:port, database, Adminer's URL, Chromium's path, a folder for screenshots.
const { chromium } = require('playwright-core');

async function main(address, database, url, executablePath, folder) {
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
  });
  try {
    const context = await browser.newContext({ locale: 'en-US', viewport: { width: 1200, height: 600 } });
    await context.addCookies([{ name: 'adminer_version', value: '0', url }]); // or it asks the web for updates
    const page = await context.newPage();
    page.setDefaultTimeout(90_000);
    const report = async (step, selector) => {
      await page.waitForLoadState();
      await page.screenshot({ path: `${folder}/${step}.png` });
      console.log(`${step}:`, ...await page.locator(selector).allInnerTexts(), ...await page.locator('.error:visible').allInnerTexts());
    };
    const follow = async (selector, address) => {
      await page.locator(selector).first().click();
      await page.waitForURL(address);
    };
    const names = 'td[id$="[name]"]';

    await page.goto(url);
    for (const [field, value] of Object.entries({ server: address, username: 'app', password: 'app', db: database })) {
      await page.fill(`[name="auth[${field}]"]`, value);
    }
    await follow('[value="Login"]', /db=/);
    await report('tables', 'a[id^="Table-"]');

    await follow('#Table-people', /table=people/);
    await report('structure', '#content .scrollable tbody th');

    await follow('a:text("Select data")', /select=people/);
    await follow('th[id="th[age]"] > a', /order/);
    await report('sorted', names);

    await follow('a.edit', /edit=people/);
    await page.fill('[name="fields[name]"]', 'Zoë');
    await report('editing', '#form th');
    await follow('[value="Save"]', /select=people/);
    await report('saved', names);
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
