<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="3" errors="0" time="0.019484691">
    <testsuite name="v/a.test.js" tests="4" failures="1" errors="0" skipped="1" time="0.014236937">
        <testcase classname="v/a.test.js" name="cart &gt; adds" time="0.001276635">
        </testcase>
        <testcase classname="v/a.test.js" name="cart &gt; adds" time="0.000148208">
        </testcase>
        <testcase classname="v/a.test.js" name="cart &gt; sums" time="0.011128546">
            <failure message="expected 3 to be 4 // Object.is equality" type="AssertionError">
AssertionError: expected 3 to be 4 // Object.is equality

- Expected
+ Received

- 4
+ 3

 ❯ v/a.test.js:1:86
            </failure>
        </testcase>
        <testcase classname="v/a.test.js" name="cart &gt; later" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="v/b.test.js" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="v/b.test.js" name="v/b.test.js" time="0">
            <failure message="Cannot find module &apos;./missing&apos; imported from &apos;/repo/v/b.test.js&apos;" type="Error">
Error: Cannot find module &apos;./missing&apos; imported from &apos;/repo/v/b.test.js&apos;
 ❯ v/b.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Caused by: Error: Failed to load url ./missing (resolved id: ./missing) in /repo/v/b.test.js. Does the file exist?
 ❯ loadAndTransform node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="v/c.test.js" tests="2" failures="1" errors="0" skipped="1" time="0.005247754">
        <testcase classname="v/c.test.js" name="db &gt; reads" time="0">
            <skipped/>
        </testcase>
        <testcase classname="v/c.test.js" name="db" time="0.004571946">
            <failure message="no database" type="Error">
Error: no database
 ❯ v/c.test.js:1:41
            </failure>
        </testcase>
    </testsuite>
</testsuites>
