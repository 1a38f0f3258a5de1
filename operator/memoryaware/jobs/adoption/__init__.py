"""Plain Jobs that name us in `managedBy`. Pure."""
