"""Quick Share, against pyquickshare, a stand-in for a phone, and nigh itself."""
