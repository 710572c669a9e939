"""What every part uses: errors for users, threads, and safe writes."""
