"""Firefox as its own script shell: the browser's network code and settings, with no window."""

from collections.abc import Sequence
from pathlib import Path

from smmlab.security.scan.client_fetch import Fetched, browser_script, run_browser
from smmlab.security.scan.front_page import Page
from smmlab.security.scan.target import as_ip

NAME = "Firefox"
PROGRAMS = ("firefox-esr", "firefox")
PACKAGE = "firefox-esr"
_PROFILE = "/tmp/profile"
_SCRIPT = """
const [profilePath, serverName] = arguments;
const timers = ChromeUtils.importESModule("resource://gre/modules/Timer.sys.mjs");
const { setTimeout, clearTimeout } = timers;
const profile = Cc["@mozilla.org/file/local;1"].createInstance(Ci.nsIFile);
profile.initWithPath(profilePath);
Services.dirsvc.set("ProfD", profile);
Services.prefs.setBoolPref("general.useragent.compatMode.firefox", true);
// Its resolver finds nothing, even in /etc/hosts, while there is only a loopback address.
Services.prefs.setStringPref("network.dns.localDomains", serverName);

// fetch() does not say why it failed, but its channel does.
let channel;
const remember = stopped => channel = stopped.QueryInterface(Ci.nsIChannel);
Services.obs.addObserver(remember, "http-on-stop-request");
const causeOf = () =>
  channel.securityInfo?.errorCodeString || ChromeUtils.getXPCOMErrorName(channel.status);

let isDone = false;
fetchPages(print).finally(() => isDone = true);
Services.tm.spinEventLoopUntil("smmlab", () => isDone);
"""


def fetch(program: str, pages: Sequence[Page], work: Path) -> list[Fetched]:
    (work / "fetch.js").write_text(browser_script(pages) + _SCRIPT)
    name = pages[0].target.name
    argv = [program, "--xpcshell", "fetch.js", _PROFILE, "" if as_ip(name) else name]
    return run_browser(argv, _PROFILE, pages, work)
