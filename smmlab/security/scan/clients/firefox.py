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

// fetch() does not say why it failed, but its channel does. A banned port gets no channel.
const causes = new Map();
Services.obs.addObserver(channel => {
  const { originalURI, securityInfo, status } = channel.QueryInterface(Ci.nsIChannel);
  const cause = securityInfo?.errorCodeString || ChromeUtils.getXPCOMErrorName(status);
  causes.set(originalURI.spec, cause);
}, "http-on-stop-request");
function causeOf(url) {
  const { port, spec } = Services.io.newURI(url);
  if (!Services.io.allowPort(port, "https")) return "NS_ERROR_PORT_ACCESS_NOT_ALLOWED";
  return causes.get(spec) ?? "no page came";
}

let isDone = false;
fetchPages(print).finally(() => isDone = true);
Services.tm.spinEventLoopUntil("smmlab", () => isDone);
"""


def fetch(program: str, pages: Sequence[Page], work: Path) -> list[Fetched]:
    (work / "fetch.js").write_text(browser_script(pages) + _SCRIPT)
    name = pages[0].target.name
    argv = [program, "--xpcshell", "fetch.js", _PROFILE, "" if as_ip(name) else name]
    return run_browser(argv, _PROFILE, pages, work)
