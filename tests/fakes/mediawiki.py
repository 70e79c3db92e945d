"""A real MediaWiki on SQLite, from Debian's packages mediawiki, php-cli and php-sqlite3."""

import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

HOME = Path("/usr/share/mediawiki")
BOT, PASSWORD = "Admin@wikibot", "0123456789abcdefghijklmnopqrstuv"


class RealMediaWiki:
    def __init__(self, folder, *, language="en", private=False):
        if not (shutil.which("php") and (HOME / "api.php").exists()):
            reason = "needs the Debian packages mediawiki, php-cli and php-sqlite3"
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        config = folder / "LocalSettings.php"
        self._environment = os.environ | {"MW_CONFIG_FILE": str(config)}
        options = {
            "dbtype": "sqlite",
            "dbpath": folder,
            "confpath": folder,
            "server": self.url,
            "scriptpath": "",
            "lang": language,
            "pass": "a long password for the admin",
        }
        self.run(
            "install", *(f"--{key}={value}" for key, value in options.items()), "Wiki", "Admin"
        )
        with config.open("a") as file:
            file.write("wfLoadExtension('Cite');\n$wgJobRunRate = 0;\n")
            file.write(f"$wgCacheDirectory = '{folder}/cache';\n")
            # With php-apcu, the server would have a cache that the scripts' edits cannot clear.
            file.write("$wgMainCacheType = CACHE_NONE;\n")
            if private:
                file.write("$wgGroupPermissions['*']['read'] = false;\n")
        self.run("createBotPassword", "--appid=wikibot", "--grants=basic", "Admin", PASSWORD)

    def __enter__(self):
        self._server = subprocess.Popen(
            ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{self._port}", "-t", HOME],
            env=self._environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for _ in range(200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    break
            time.sleep(0.05)
        return self

    def __exit__(self, *error):
        self._server.terminate()
        self._server.wait()

    @property
    def settings(self):
        """A source's config. The variable MEDIAWIKI_PASSWORD must hold PASSWORD."""
        login = {"username": BOT, "token_env": "MEDIAWIKI_PASSWORD"}
        return {"type": "mediawiki", "url": self.url, **login}

    def edit(self, title, text):
        self.run("edit", "--user=Admin", title, text=text)

    def delete(self, title):
        self.run("deleteBatch", text=title)

    def run(self, script, *arguments, text=""):
        result = subprocess.run(
            ["php", HOME / "maintenance" / f"{script}.php", *arguments],
            input=text,
            env=self._environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0, result.stdout + result.stderr
