"""Django's settings. Importing them creates nothing; what users can change is listed in `config`."""

from pathlib import Path

from django.utils.functional import lazy

from memweb import config
from memweb.database.address import database_settings

MEMWEB_HOME = config.home()
MEMWEB_EMBED = config.switch("MEMWEB_EMBED")
MEMWEB_EMBED_MODEL = config.text("MEMWEB_EMBED_MODEL")
MEMWEB_JUDGE = config.switch("MEMWEB_JUDGE")
MEMWEB_JUDGE_MODEL = config.text("MEMWEB_JUDGE_MODEL")
RECONCILE_ENABLED = config.switch("RECONCILE_ENABLED")
OPENROUTER_API_KEY = config.text("OPENROUTER_API_KEY")
MEMWEB_LLM_BASE_URL = config.text("MEMWEB_LLM_BASE_URL")
MEMWEB_LLM_MODEL = config.text("MEMWEB_LLM_MODEL")

DEBUG = False
SECRET_KEY = lazy(config.secret_key, str)()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
DATABASES = {"default": database_settings()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

INSTALLED_APPS = ["memweb", "reconcile", "memories"]

# A wheel has the two asset folders inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).parent
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
