from memweb.models.sign_in import SignInLink

__all__ = ["SignInLink"]
