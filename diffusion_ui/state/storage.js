// A tab's work is one text in sessionStorage, which is the tab's own. The text names its files
// (points and uploads), which are too large for that and lie in IndexedDB.
const KEY = "denoise-lab";
const WEEK = 7 * 24 * 3600e3; // a file that no tab has used for this long is deleted

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = request.oncomplete = () => resolve(request.result);
    request.onerror = request.onabort = () => reject(request.error);
  });

async function inStore(name, act) {
  const opening = indexedDB.open(KEY);
  opening.onupgradeneeded = () => ["files", "used"].map((store) => opening.result.createObjectStore(store));
  const database = await done(opening);
  const transaction = database.transaction(name, "readwrite");
  const request = act(transaction.objectStore(name));
  await done(transaction).finally(() => database.close());
  return request.result;
}

async function save({ address, text, files }) {
  for (const name of files) {
    await inStore("used", (store) => store.put(Date.now(), name));
    if (await inStore("files", (store) => store.count(name))) continue;
    const response = await fetch(address + name).catch(() => null);
    if (!response?.ok) return; // offline, or replaced since: a later run saves
    const file = await response.blob();
    await inStore("files", (store) => store.put(file, name));
  }
  sessionStorage[KEY] = JSON.stringify({ text, files });
}

async function sendBack(address) {
  const { text, files } = JSON.parse(sessionStorage[KEY] ?? '{"files": []}');
  for (const name of files) {
    const body = await inStore("files", (store) => store.get(name)).catch(() => null);
    // Wait out a lost connection: a reply without the file would lose it for good.
    for (let tries = 0; body && tries < 600; tries++) {
      if (await fetch(address + name, { method: "PUT", body }).catch(() => null)) break;
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
  return text;
}

async function tidy() {
  for (const name of await inStore("used", (store) => store.getAllKeys())) {
    if (Date.now() - (await inStore("used", (store) => store.get(name))) < WEEK) continue;
    for (const from of ["files", "used"]) await inStore(from, (store) => store.delete(name));
  }
}

export default function ({ data: [data], setStateValue }) {
  const tab = (window.denoiseLabTab ??= { queue: Promise.resolve() }); // steps run in order
  if (data.text) {
    tab.queue = tab.queue.then(() => save(data)).catch(() => setStateValue("reply", "failed"));
    tab.tidied ??= tab.queue.then(tidy).catch(() => {});
  } else if (tab.asked !== data.address) {
    tab.asked = data.address;
    const reply = (text) => setStateValue("reply", { text, reconnected: "tidied" in tab });
    tab.queue = tab.queue.then(() => sendBack(data.address)).then(reply, () => reply());
  }
}
