//! The console, over plain HTTP and in a browser.

mod browser;
mod counts;
mod forms;
mod hostile;
mod paging;
mod sign_in;
mod visitor;

use shinchaku_tests::chromium;
