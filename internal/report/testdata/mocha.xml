<testsuite name="Mocha Tests" tests="4" failures="0" errors="2" skipped="0" time="0.005">
<testcase classname="cart" name="adds" file="/repo/m/a.js" time="0"/>
<testcase classname="cart" name="adds" file="/repo/m/a.js" time="0"/>
<testcase classname="cart" name="sums" file="/repo/m/a.js" time="0.002"><failure>Expected values to be strictly equal:

3 !== 4


      + expected - actual

      -3
      +4
      
AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:

3 !== 4

    at Context.&#x3C;anonymous&#x3E; (m/a.js:1:94)
    at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
<testcase classname="cart" name="later" file="/repo/m/a.js" time="0"><skipped/></testcase>
<testcase classname="db" name="&#x22;before all&#x22; hook for &#x22;reads&#x22;" file="/repo/m/a.js" time="0"><failure>no database
Error: no database
    at Context.&#x3C;anonymous&#x3E; (m/a.js:1:179)
    at process.processImmediate (node:internal/timers:483:21)</failure></testcase>
</testsuite>
