"""What every part uses: errors for users, extras, threads, and safe writes."""
