from memweb.models.sign_in import SignInLink
from memweb.models.tokens import Token

__all__ = ["SignInLink", "Token"]
