"""The errors that users can cause. Each message is one line that names the cause."""


class ThzbeamError(Exception):
    """Base of every error meant for a user's eyes."""


class InputError(ThzbeamError, ValueError):
    """A request, file or setting that cannot be used as it is."""


class UnknownNameError(InputError):
    """No profile or probe set has that name."""


class ProfileError(ThzbeamError):
    """A profile that is damaged, too new, or in the way of another."""
